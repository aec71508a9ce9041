package launch

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// catchSignals must follow the start of the agents: a signal that is caught here would be
// back at its default in them, even if the user had it ignored.
func (c *controller) catchSignals() {
	signal.Notify(c.signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGABRT, unix.SIGALRM, unix.SIGTSTP, unix.SIGCONT)
	if !signal.Ignored(unix.SIGHUP) { // as under nohup
		signal.Notify(c.signals, unix.SIGHUP)
	}
}

// onSignal passes a signal on. Ranks are outside the terminal's POSIX session, so this is the only
// way in which Ctrl-C and Ctrl-Z reach them, and each does so once.
func (c *controller) onSignal(received os.Signal) {
	switch sig := received.(syscall.Signal); sig {
	case unix.SIGUSR1, unix.SIGUSR2, unix.SIGABRT, unix.SIGALRM, unix.SIGCONT:
		c.broadcast(control.Signal{Signal: sig})
		c.signalChildren(sig)
	case unix.SIGTSTP:
		c.broadcast(control.Signal{Signal: sig})
		c.signalChildren(sig)
		for _, a := range c.agents {
			a.Flush()
		}
		_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
	default:
		c.interrupted = true
		c.record(128+int(sig), "the job was ended by "+unix.SignalName(sig))
		c.stop(sig, interruptGrace)
	}
}
