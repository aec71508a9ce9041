package dynamic

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/shm"
	"github.com/highball-mpi/highball/internal/transport/tcp"
)

// A job does not outlive any of its ranks, and none finalizes before all have handed over what they
// sent. So to learn of a job's end, it is enough to watch one of its processes. A watch
// does that through the link to the process if it is on the network, and else through its lifeline.
type watch struct {
	process  int
	lifeline *os.File
}

func (w *watch) stop() {
	if w.lifeline != nil {
		_ = w.lifeline.Close()
	}
}

// A lifeline is a pipe whose reading end a process hands to all that watch it, which costs it no
// descriptor for each. It writes a byte when it finalizes, and nobody ever reads that.
type lifeline struct {
	ends   [2]int
	server *shm.FDServer
}

func lifelineName(globalID uint64) string { return fmt.Sprintf("lifeline/%x", globalID) }

func newLifeline(globalID uint64) (p *lifeline, err error) {
	p = new(lifeline)
	if p.ends, err = descriptor.Pipe(); err != nil {
		return nil, os.NewSyscallError("pipe", err)
	}
	if p.server, err = shm.ServeFD(ownsocket.Namespace{}, lifelineName(globalID), p.ends[0]); err != nil {
		return nil, errors.Join(err, unix.Close(p.ends[0]), unix.Close(p.ends[1]))
	}
	return p, nil
}

func (p *lifeline) markFinalized() { _, _ = unix.Write(p.ends[1], []byte{0}) } // an empty pipe has room

func (p *lifeline) close() {
	p.server.Close()
	_, _ = unix.Close(p.ends[0]), unix.Close(p.ends[1])
}

// startWatch has the end of a job noticed from now on, by way of one of its processes.
func (m *Manager) startWatch(j job, process int) {
	globalID, near := m.GlobalIDOf(process)
	w := &watch{process: process}
	m.Engine.Lock()
	watched := m.watches[j] != nil
	if !watched {
		m.watches[j] = w
	}
	m.Engine.Unlock()
	switch {
	case watched:
	case near:
		fd, err := shm.ReceiveFD(ownsocket.Namespace{}, lifelineName(globalID))
		if err != nil {
			m.jobEnded(j, fmt.Errorf("it can't be reached: %w", err))
			return
		}
		w.lifeline = os.NewFile(uintptr(fd), "lifeline")
		m.watching.Go(func() { m.awaitLifeline(j, w.lifeline) })
	default:
		m.Process.Reach(process)
	}
}

func (m *Manager) awaitLifeline(j job, lifeline *os.File) {
	raw, err := lifeline.SyscallConn()
	if err != nil {
		return
	}
	state := []unix.PollFd{{Events: unix.POLLIN}}
	stopped := raw.Read(func(fd uintptr) bool {
		state[0].Fd = int32(fd)
		n, err := unix.Poll(state, 0)
		for err == unix.EINTR {
			n, err = unix.Poll(state, 0)
		}
		return n > 0
	})
	switch {
	case stopped != nil:
	case state[0].Revents&unix.POLLIN != 0:
		m.jobEnded(j, nil)
	default:
		m.jobEnded(j, tcp.ErrExited)
	}
}

// remoteProcesses is the manager as its network sees it.
type remoteProcesses struct{ *Manager }

func (m remoteProcesses) Gone(process int, cause error) {
	if _, known := m.cardOf(process); !known || m.leaving {
		return
	}
	j := m.jobOf(process)
	unreachable := cause != nil && cause != tcp.ErrExited
	if w := m.watches[j]; unreachable || w != nil && w.process == process {
		m.watching.Go(func() { m.jobEnded(j, cause) })
	}
}

// jobEnded deals with the end of a job. The cause is nil if it has finalized.
func (m *Manager) jobEnded(j job, cause error) {
	m.Engine.Lock()
	defer m.Engine.Unlock()
	w := m.watches[j]
	if w == nil || m.leaving {
		return
	}
	if cause != nil && !m.Process.Finalizing() && m.Process.ConnectedTo(j.holds) {
		m.abortWith(w, cause)
	}
	w.stop()
	delete(m.watches, j)
	m.removeCards(j)
	m.Engine.Fail(j.first, j.size, mpierr.New(mpierr.ProcAborted, "the other process belongs to a job that has ended"), func(sink transport.Sink) {
		if m.Transport.ForgetRemote(j.first, j.size, sink); m.network != nil {
			m.network.Forget(j.first, j.size)
		}
	})
}

// abortWith ends this job along with the watched one. A collective that spans both could otherwise fail on some ranks, and leave the
// rest waiting.
func (m *Manager) abortWith(w *watch, cause error) {
	c, _ := m.cardOf(w.process)
	what := "has ended without MPI_Finalize"
	if cause != tcp.ErrExited {
		what = "is lost: " + cause.Error()
	}
	if m.Flush != nil {
		m.Flush()
	}
	m.Job.Notice(fmt.Sprintf("highball: this job ends, because one that it is connected to (%s) %s", c.Title, what))
	m.Job.Abort(int(mpierr.ProcAborted), "")
}
