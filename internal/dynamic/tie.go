package dynamic

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/shm"
	"github.com/highball-mpi/highball/internal/transport/tcp"
)

// A job does not outlive any of its ranks, and none finalizes before all have handed over what they
// sent. So to learn of a job's end, it is enough to watch one of its processes. That is a tie: the
// link to the process if it is on the network, and else its pulse.
type tie struct {
	process int
	pulse   *os.File
}

func (t *tie) cut() {
	if t.pulse != nil {
		_ = t.pulse.Close()
	}
}

// A pulse is a pipe whose reading end a process hands to all that watch it, which costs it no
// descriptor for each. It writes a byte when it finalizes, and nobody ever reads that.
type pulse struct {
	ends    [2]int
	handout *shm.Handout
}

func pulseName(badge uint64) string { return fmt.Sprintf("pulse/%x", badge) }

func newPulse(badge uint64) (p *pulse, err error) {
	p = new(pulse)
	if p.ends, err = descriptor.Pipe(); err != nil {
		return nil, os.NewSyscallError("pipe", err)
	}
	if p.handout, err = shm.HandOut(ownsocket.Namespace{}, pulseName(badge), p.ends[0]); err != nil {
		return nil, errors.Join(err, unix.Close(p.ends[0]), unix.Close(p.ends[1]))
	}
	return p, nil
}

func (p *pulse) takeLeave() { _, _ = unix.Write(p.ends[1], []byte{0}) } // an empty pipe has room

func (p *pulse) close() {
	p.handout.Close()
	_, _ = unix.Close(p.ends[0]), unix.Close(p.ends[1])
}

func (o *outside) Tie(job comm.Job, process int) {
	e := (*Embassy)(o)
	badge, near := e.BadgeOf(process)
	t := &tie{process: process}
	e.Engine.Lock()
	tied := e.ties[job] != nil
	if !tied {
		e.ties[job] = t
	}
	e.Engine.Unlock()
	switch {
	case tied:
	case near:
		fd, err := shm.Obtain(ownsocket.Namespace{}, pulseName(badge))
		if err != nil {
			e.mourn(job, fmt.Errorf("it can't be reached: %w", err))
			return
		}
		t.pulse = os.NewFile(uintptr(fd), "pulse")
		e.watching.Go(func() { e.watch(job, t.pulse) })
	default:
		e.Process.Reach(process)
	}
}

func (e *Embassy) watch(job comm.Job, pulse *os.File) {
	raw, err := pulse.SyscallConn()
	if err != nil {
		return
	}
	state := []unix.PollFd{{Events: unix.POLLIN}}
	cut := raw.Read(func(fd uintptr) bool {
		state[0].Fd = int32(fd)
		n, err := unix.Poll(state, 0)
		for err == unix.EINTR {
			n, err = unix.Poll(state, 0)
		}
		return n > 0
	})
	switch {
	case cut != nil:
	case state[0].Revents&unix.POLLIN != 0:
		e.mourn(job, nil)
	default:
		e.mourn(job, tcp.ErrExited)
	}
}

// guestList is the embassy as its network sees it.
type guestList struct {
	*directory
	embassy *Embassy
}

func (g guestList) Gone(process int, cause error) {
	e := g.embassy
	entry, known := g.find(process)
	if !known || e.leaving {
		return
	}
	unreachable := cause != nil && cause != tcp.ErrExited
	if t := e.ties[entry.job]; unreachable || t != nil && t.process == process {
		e.watching.Go(func() { e.mourn(entry.job, cause) })
	}
}

// mourn deals with the end of a job. The cause is nil if it has finalized.
func (e *Embassy) mourn(job comm.Job, cause error) {
	e.Engine.Lock()
	defer e.Engine.Unlock()
	t := e.ties[job]
	if t == nil || e.leaving {
		return
	}
	if cause != nil && !e.Process.Finalizing() && e.Process.ConnectedTo(job) {
		e.dieWith(t, cause)
	}
	t.cut()
	delete(e.ties, job)
	e.remove(job)
	e.Process.Forget(job, func(sink transport.Sink) {
		if e.Memory.ForgetGuests(job.First, job.Size, sink); e.network != nil {
			e.network.Forget(job.First, job.Size)
		}
	})
}

// dieWith ends the job. A collective that spans both could otherwise fail on some ranks, and leave the
// rest waiting.
func (e *Embassy) dieWith(t *tie, cause error) {
	entry, _ := e.find(t.process)
	what := "has ended without MPI_Finalize"
	if cause != tcp.ErrExited {
		what = "is lost: " + cause.Error()
	}
	if e.Flush != nil {
		e.Flush()
	}
	e.Job.Notice(fmt.Sprintf("highball: this job ends, because one that it is connected to (%s) %s", entry.Title, what))
	e.Job.Abort(int(mpierr.ProcAborted), "")
}
