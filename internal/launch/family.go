package launch

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
	"github.com/highball-mpi/highball/internal/dynamic/names"
	"github.com/highball-mpi/highball/internal/dynamic/service"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/pmiserver"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// procAbortedStatus is the status of a job that ended only because one that it was connected to did.
var procAbortedStatus = pmi.ExitStatus(int(mpierr.ProcAborted))

// family is the controller's side of dynamic processes. A job that a rank spawns gets an mpirun of
// its own, as a child of this one, which passes on its output, its signals and its exit status.
type family struct {
	name             string     // this job's
	parent           *parentJob // nil unless this job was spawned
	names            *names.Registry
	universe         int
	familySize       int // the processes of this job, and of those that it descends from
	hosts            []spawnHost
	children         map[*exec.Cmd]bool
	childrenStopped  bool      // they have been told to end
	killsAt          time.Time // once the job is stopping, when its own ranks get SIGKILL
	childProcAborted bool      // one of them has ended with procAbortedStatus
}

// initFamily also fills in what the PMI server tells ranks about the family.
func (c *controller) initFamily(o *parentJob, job *pmiserver.Job) {
	c.family = family{name: job.Name, parent: o, names: &names.Registry{Family: job.Name}, children: map[*exec.Cmd]bool{}}
	if c.familySize = len(c.plan.Slots); o != nil {
		c.familySize += o.Elders
		c.names.Family, c.universe, c.hosts, job.ParentSite = o.Family, o.Universe, o.hosts, o.Site
		job.Oversubscribed = map[int]bool{}
		for i, host := range c.plan.Hosts {
			job.Oversubscribed[i] = c.hostNamed(host.Name).Free < 0
		}
	} else {
		for _, host := range c.plan.Offered {
			login := c.tree.logins[host.Name]
			login.Name = host.Name
			c.hosts, c.universe = append(c.hosts, spawnHost{login, host.Local, host.Slots}), c.universe+host.Slots
		}
		for _, slot := range c.plan.Slots {
			c.hostNamed(c.plan.Hosts[slot.Host].Name).Free--
		}
		asked, _ := strconv.Atoi(c.command.Getenv("MPIEXEC_UNIVERSE_SIZE"))
		c.universe = cmp.Or(asked, c.universe)
	}
	c.universe = max(c.universe, c.familySize)
	job.Universe, job.Service = c.universe, c.onService
}

// hostNamed returns a throwaway entry for a host that only a spawned job has named.
func (f *family) hostNamed(host string) *spawnHost {
	if i := slices.IndexFunc(f.hosts, func(b spawnHost) bool { return b.Name == host }); i >= 0 {
		return &f.hosts[i]
	}
	return new(spawnHost)
}

func (c *controller) onService(rank int, message []byte) {
	answer := func(r service.Reply) { c.events.Put(func() { c.pmi.AnswerService(rank, wire.Encode(r)) }) }
	var request service.Request
	switch err := json.Unmarshal(message, &request); {
	case err != nil:
		answer(service.Failed(err))
	case request.Name != nil:
		go func() { answer(c.names.Serve(*request.Name)) }()
	case request.Spawn != nil:
		if err := c.spawn(c.spawnRequestFor(rank, *request.Spawn), answer); err != nil {
			answer(service.Failed(mpierr.New(mpierr.Spawn, "mpirun can't start another job: %w", err)))
		}
	default:
		c.onPort(request.Port)
		answer(service.Reply{})
	}
}

func (c *controller) spawnRequestFor(rank int, spawn service.Spawn) spawnRequest {
	command := c.command
	home := slices.IndexFunc(c.hosts, func(b spawnHost) bool { return b.Name == c.hostOf(rank) })
	return spawnRequest{service.Order{Spawn: spawn, Family: c.names.Family, Universe: c.universe, Elders: c.familySize}, &inherited{
		Hosts: slices.Concat(c.hosts[home:], c.hosts[:home]), Strict: command.Placement.NoOversubscribe,
		Env:    slices.Concat(command.Env, command.Programs[c.plan.Slots[rank].Program].Env),
		Params: command.Params, Output: command.Output, Prefix: command.Prefix, FanOut: command.FanOut,
	}}
}

func (c *controller) spawn(o spawnRequest, answer func(service.Reply)) error {
	if c.stopping {
		return errors.New("this one is ending")
	}
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "spawn"), os.NewFile(uintptr(fds[1]), "spawn")
	defer func() { _ = theirs.Close() }()
	stdout, stderr := c.console.Relay(control.Stdout), c.console.Relay(control.Stderr)
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{os.Args[0], service.SpawnFlag}, Stdin: theirs, Stdout: stdout, Stderr: stderr,
		// In a group of its own it gets a terminal's signals once, from here.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	}
	if err := cmd.Start(); err != nil {
		return errors.Join(err, ours.Close())
	}
	c.children[cmd] = true
	go func() {
		var r spawnReply
		if cmp.Or(json.NewEncoder(ours).Encode(o), json.NewDecoder(ours).Decode(&r)) != nil {
			r = spawnReply{Reply: service.Failed(mpierr.New(mpierr.Spawn, "the new job's mpirun ended before it had started it"))}
		}
		_ = ours.Close()
		c.events.Put(func() { c.addFree(r.RanksOn, -1) })
		answer(r.Reply)
		_ = cmd.Wait() // its status says more
		stdout.Flush()
		stderr.Flush()
		c.events.Put(func() { c.onChildExit(cmd, r) })
	}()
	return nil
}

func (f *family) addFree(ranks map[string]int, sign int) {
	for host, n := range ranks {
		f.hostNamed(host).Free += sign * n
	}
}

// onChildExit ends no rank: those that are still connected to the job end by themselves.
func (c *controller) onChildExit(cmd *exec.Cmd, r spawnReply) {
	delete(c.children, cmd)
	c.addFree(r.RanksOn, +1)
	switch wait := cmd.ProcessState.Sys().(syscall.WaitStatus); {
	case wait == 0 || r.Err() != nil || c.childrenStopped:
	case wait.Signaled():
		c.recordCause(shellStatus(wait), "the mpirun of a spawned job "+describeExit(wait))
	case wait.ExitStatus() == procAbortedStatus:
		c.childProcAborted = true
	default:
		c.recordCause(wait.ExitStatus(), "") // it has said why
	}
}

// recordCause is record, but replaces an outcome that only says that a connected job has ended: that
// job may have ended because of this failure.
func (c *controller) recordCause(status int, reason string) {
	if c.outcome != nil && c.outcome.status == procAbortedStatus {
		c.outcome = nil
	}
	c.record(status, reason)
}

// stopChildren signals the spawned jobs. If one of them may have ended this job, it first gets time to say why.
func (c *controller) stopChildren(sig syscall.Signal) {
	stop := func() {
		c.childrenStopped = true
		c.signalChildren(sig)
		c.signalChildren(unix.SIGCONT)
	}
	if c.outcome != nil && c.outcome.status == procAbortedStatus {
		time.AfterFunc(interruptGrace, func() { c.events.Put(stop) })
	} else {
		stop()
	}
}

func (f *family) signalChildren(sig syscall.Signal) {
	for cmd := range f.children {
		_ = cmd.Process.Signal(sig) // it may have just ended
	}
}
