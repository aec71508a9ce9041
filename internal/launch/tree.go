package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/cmdline"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/hostlist"
	"github.com/highball-mpi/highball/internal/launch/orphans"
	"github.com/highball-mpi/highball/internal/launch/proxy"
	"github.com/highball-mpi/highball/internal/launch/spawn"
	"github.com/highball-mpi/highball/internal/param"
)

const defaultFanOut = 32

var errTimeLimit = errors.New("the time limit")

// tree is the controller's view of its proxies. For a job on one host it stays empty.
type tree struct {
	command *cmdline.Command
	timeout <-chan time.Time // delivers at the job's time limit

	root      *spawn.Process
	envelopes chan control.Envelope // closed when the root's link ends
	hosts     []*remoteHost         // by number
	byName    map[string]*remoteHost

	logins map[string]hostlist.Host // of all hosts on offer, used or not
}

// remoteHost is a host that has been or will be given a proxy.
type remoteHost struct {
	control.StartProxy
	control.Ready
	parent   *remoteHost // nil for the root
	children []*remoteHost
	agents   []*agentProcess
}

func newTree(command *cmdline.Command) *tree {
	t := &tree{command: command, byName: make(map[string]*remoteHost)}
	if command.Timeout > 0 {
		t.timeout = time.After(command.Timeout)
	}
	return t
}

// grow starts proxies on more hosts, and returns when all are ready. Host i starts the
// fanOut hosts from (i+1)*fanOut on, as in a heap.
func (t *tree) grow(hosts []hostlist.Host) error {
	if err := t.startRoot(); err != nil {
		return fmt.Errorf("can't start on other hosts: %w", err)
	}
	fanOut := cmp.Or(t.command.FanOut, defaultFanOut)
	for _, host := range hosts {
		h := &remoteHost{StartProxy: control.StartProxy{Host: len(t.hosts), Name: host.Name, User: host.User, Port: host.Port}}
		if h.Host >= fanOut && !t.command.Params.NoTreeSpawn {
			h.parent = t.hosts[h.Host/fanOut-1]
			h.parent.children = append(h.parent.children, h)
		}
		t.hosts, t.byName[h.Name] = append(t.hosts, h), h
		if h.parent == nil || h.parent.isReady() {
			t.startProxy(h)
		}
	}
	for waiting := len(hosts); waiting > 0; {
		select {
		case <-t.timeout:
			return errTimeLimit
		case e, open := <-t.envelopes:
			if !open {
				return errRootDied
			}
			switch m := e.Message.(type) {
			case control.Ready:
				t.onReady(t.hosts[e.Host], m)
				waiting--
			case control.Lost:
				h := t.hosts[m.Host]
				if h.parent == nil || h.isReady() {
					return errors.New(h.describeLoss(m))
				}
				// Compute nodes often lack the keys to log in to each other.
				h.parent = nil
				t.startProxy(h)
			case control.Signal:
				return fmt.Errorf("the job was ended by %s", unix.SignalName(m.Signal))
			}
		}
	}
	return nil
}

var errRootDied = errors.New("the proxy that links this host to the others has died")

func (t *tree) startRoot() error {
	if t.root != nil {
		return nil
	}
	settings, err := settingsFor(t.command)
	if err != nil {
		return err
	}
	if t.root, err = spawn.Self(proxy.RootFlag); err != nil {
		return err
	}
	t.root.Send(settings)
	t.envelopes = make(chan control.Envelope, 64)
	go func(envelopes chan<- control.Envelope) {
		defer close(envelopes)
		for {
			message, _ := t.root.Receive()
			e, ok := message.(control.Envelope)
			if !ok {
				return
			}
			envelopes <- e
		}
	}(t.envelopes)
	return nil
}

func settingsFor(command *cmdline.Command) (s control.Settings, err error) {
	s = control.Settings{Prefix: command.Prefix, Environ: os.Environ(), Params: command.Params}
	s.Dir, _ = os.Getwd() // if it is gone, each host says where its ranks start
	if s.Executable = filepath.Join(s.Prefix, "bin", "mpirun"); s.Prefix == "" {
		if s.Executable, err = os.Executable(); err != nil {
			return s, err
		}
	}
	inSlurm := cmp.Or(command.Getenv("SLURM_JOB_ID"), command.Getenv("SLURM_JOBID")) != ""
	if !inSlurm || command.Params.RemoteAgent != param.Defaults().RemoteAgent {
		s.Shell, err = command.RemoteShell()
	}
	return s, err
}

func (t *tree) startProxy(h *remoteHost) {
	by := control.Root
	if h.parent != nil {
		by = h.parent.Host
	}
	t.root.Send(control.Envelope{Host: by, Agent: control.Proxy, Message: h.StartProxy})
}

func (t *tree) onReady(h *remoteHost, m control.Ready) {
	if h.Ready = m; m.Note != "" && !t.command.Quiet {
		fmt.Fprint(os.Stderr, say(h.Name+" "+m.Note))
	}
	for _, child := range h.children {
		t.startProxy(child)
	}
}

// shutDown returns when the proxies have ended, and so has all that they started.
func (t *tree) shutDown() {
	if t.root == nil {
		return
	}
	t.root.HangUp()
	for t.envelopes != nil {
		if _, open := <-t.envelopes; !open {
			t.envelopes = nil
		}
	}
	orphans.Wait(t.root.PID)
	t.root = nil
}

func (h *remoteHost) isReady() bool { return h.Machine != nil }

// under reports whether h is reached through top, or is top.
func (h *remoteHost) under(top *remoteHost) bool {
	return h != nil && (h == top || h.parent.under(top))
}

func (h *remoteHost) describeLoss(m control.Lost) string {
	if !h.isReady() {
		return fmt.Sprintf("can't start on %s: %s", h.Name, m.Reason)
	}
	from, _ := os.Hostname() // the plan has needed it already
	if h.parent != nil {
		from = h.parent.Name
	}
	return fmt.Sprintf("%s lost %s: %s", from, h.Name, m.Reason)
}
