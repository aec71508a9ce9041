package bootstrap

import (
	"errors"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// RequireAll tells mpirun that every rank must join after all, although this one joined as optional.
func (j *Job) RequireAll() {
	if j.mpirun != nil {
		_ = j.mpirun.send("cmd=" + pmi.CommandRequireAll) // a launcher that is gone needs no telling
	}
}

// CanRejoin reports whether Rejoin will work. Other launchers than mpirun serve a process once.
func (j *Job) CanRejoin() bool { return j.mpirun != nil || j.Size == 1 }

// Rejoin returns a new job with the same ranks as j, which every one of them has closed or is
// closing. The rank joins as optional.
func (j *Job) Rejoin(environ []string) (*Job, error) {
	switch {
	case !j.CanRejoin():
		return nil, errors.New("MPI_Finalize has ended the job, and only Highball's mpirun can begin it again; " +
			"under this launcher, have some rank call MPI_Session_init before MPI_Finalize")
	case j.mpirun == nil:
		return Alone(), nil
	}
	c := &client{fd: j.mpirun.fd, rank: j.Rank}
	launcherPID, err := makerOf(c.fd)
	if err != nil {
		return nil, err
	}
	again := &Job{Rank: j.Rank, Size: j.Size, LauncherPID: launcherPID, launcher: c}
	err = again.handshake(c, environ, true)
	again.ParentSite = "" // its parents were met the first time
	return again, err
}
