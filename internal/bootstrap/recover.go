package bootstrap

import (
	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// RecoverTraceFD returns a copy of the descriptor that this rank records through, for when a wrapper
// has closed it. A rank's child gets none, or it would write in its parent's log.
func RecoverTraceFD(environ []string) (fd int, ok bool) {
	var rank, size int
	if number(environ, "PMI_RANK", &rank) != nil || number(environ, "PMI_SIZE", &size) != nil || descendsFromRank(environ) {
		return 0, false
	}
	return recoverFD(Getenv(environ, pmi.AgentVariable), rank, size, pmi.PassedTrace)
}

// recoverFD asks mpirun's agent for a descriptor that a wrapper has closed. The copy is close-on-exec.
func recoverFD(agent string, rank, size, which int) (fd int, ok bool) {
	if agent == "" || hasJoined("self") {
		return 0, false
	}
	owner := make([]byte, 64)
	n, fds, _ := ownsocket.Ask(ownsocket.Namespace{}, agent, owner, pmi.MostPassed) // the caller says what it lacks
	for i, copied := range fds {
		// The owner differs if another launcher, run as a rank, has passed the variable on.
		if i == which && string(owner[:n]) == pmi.Owner(rank, size) {
			fd, ok = copied, true
		} else {
			_ = unix.Close(copied)
		}
	}
	return fd, ok
}
