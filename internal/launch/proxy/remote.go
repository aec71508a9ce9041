package proxy

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/multipath"
	"github.com/highball-mpi/highball/internal/launch/spawn"
	"github.com/highball-mpi/highball/internal/netif"
	"github.com/highball-mpi/highball/internal/topology/hwloc"
)

// setupTimeout ends a proxy whose path died before it learned of path_timeout.
const setupTimeout = 30 * time.Second

// RunRemote serves the proxy that started it through a remote shell.
func RunRemote() error {
	in, out, err := spawn.Stdio()
	if err != nil {
		return err
	}
	abandoned := time.AfterFunc(setupTimeout, func() { os.Exit(1) })
	if _, err := fmt.Fprint(out, "\n", banner, version(), "\n"); err != nil {
		return err
	}
	var w setup
	reader := bufio.NewReader(in)
	if err := gob.NewDecoder(reader).Decode(&w); err != nil {
		return fmt.Errorf("got no job: %w", err)
	}
	abandoned.Stop()

	params := w.Settings.Params
	ready, err := takeSettings(w.Settings)
	if err != nil {
		return gob.NewEncoder(out).Encode(setupReply{Error: err.Error()})
	}
	own, _ := netif.List() // without them, the first path still serves
	listeners := multipath.Listen(usable(own, params), params.FirstPort, params.LastPort)
	if err := gob.NewEncoder(out).Encode(setupReply{Ports: listeners.Ports()}); err != nil {
		return err
	}
	s := multipath.New("the remote shell", reader, out, params.PathTimeout)
	if err := s.Accept(listeners, w.Secret); err != nil {
		return err
	}
	// The connection has copies, and the shell is to see their end.
	if null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0); err == nil {
		_ = errors.Join(unix.Dup3(int(null.Fd()), unix.Stdin, 0), unix.Dup3(int(null.Fd()), unix.Stdout, 0), null.Close())
	}
	p := newProxy(w.Host, w.Settings, control.NewLink(s, s))
	p.report(control.Proxy, ready)
	p.run()
	s.Close()
	return nil
}

// takeSettings takes on mpirun's environment and directory, for agents to inherit, and describes the host.
func takeSettings(settings control.Settings) (ready control.Ready, err error) {
	if err := setEnviron(mergeEnviron(os.Environ(), settings)); err != nil {
		return ready, err
	}
	dir := settings.Dir
	if err := unix.Chdir(dir); err != nil {
		dir, _ = os.Getwd() // the login's own; if that is gone too, ranks will say so
		ready.Note = fmt.Sprintf("can't enter %q (%v), so ranks start in %q", settings.Dir, err, dir)
	}
	var openFiles unix.Rlimit
	if err := errors.Join(os.Setenv("PWD", dir), unix.Getrlimit(unix.RLIMIT_NOFILE, &openFiles)); err != nil {
		return ready, err
	}
	ready.OpenFiles, ready.PID = openFiles.Cur, os.Getpid()
	ready.Machine, err = hwloc.Load(os.Getenv)
	return ready, err
}
