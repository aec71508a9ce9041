package dynamic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/dynamic/service"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/ulimit"
)

// Every spawned job has an mpirun of its own. The parent's mpirun starts that, or the root itself if
// there is none. The new job opens a port in MPI_Init, and its name comes back as the answer.

// A Program is one command to spawn.
type Program struct {
	Argv  []string
	Count int
	Info  Info
}

// A Launch is what only the root of a spawn has.
type Launch struct {
	Programs []Program

	// These are used where the root must start an mpirun itself.
	Mpirun  string
	Environ []string
}

// A ProcessCount says how many processes were asked for of one program, and how many of them run.
type ProcessCount struct{ Asked, Started int }

// Spawn starts a job, and returns an intercommunicator to it. All ranks get the counts, also with an error.
func (m *Manager) Spawn(c *comm.Comm, root int, arguments func() (Launch, error)) (*comm.Comm, []ProcessCount, error) {
	var counts []ProcessCount
	var launched *child
	inter, err := m.negotiateAtPort(c, coll.CommSpawn, root, func() (name string, _ Info, _ error) {
		launch, err := arguments()
		if err != nil {
			return "", nil, err
		}
		spawn, err := describe(launch.Programs)
		if err != nil {
			return "", nil, err
		}
		var reply service.Reply
		if m.Job.UnderMpirun() {
			reply = m.askMpirun(service.Request{Spawn: &spawn})
		} else {
			launched, reply = m.startMpirun(launch, spawn)
		}
		counts = make([]ProcessCount, len(launch.Programs))
		for i, p := range launch.Programs {
			if counts[i].Asked = p.Count; i < len(reply.Counts) {
				counts[i].Started = reply.Counts[i]
			}
		}
		return string(reply.Port), nil, reply.Err()
	}, dial)
	if class := mpierr.ClassOf(err); class == mpierr.Port || class == mpierr.Other {
		err = mpierr.New(mpierr.Spawn, "%s", err.Error())
	}
	if err != nil {
		for i := range counts {
			counts[i].Started = 0
		}
	} else if launched != nil {
		m.addChild(launched, m.jobOf(inter.Senders().Process(0)))
	}
	all, lost := c.Participants(coll.CommSpawn, root)
	if lost == nil {
		lost = all.Bcast(&counts)
	}
	return inter, counts, cmp.Or(err, lost)
}

func describe(programs []Program) (service.Spawn, error) {
	dir, _ := unix.Getwd() // if it is gone, the children start where mpirun did
	spawn := service.Spawn{Dir: []byte(dir), Site: stack()}
	if len(programs) == 0 {
		return spawn, mpierr.New(mpierr.Arg, "there is no command to start")
	}
	for _, p := range programs {
		if p.Count < 0 {
			return spawn, mpierr.New(mpierr.Arg, "maxprocs is %d for %.100q, but must not be negative", p.Count, p.Argv[0])
		}
		described := service.Program{Argv: p.Argv, Count: p.Count}
		for key, value := range p.Info {
			described.Info = append(described.Info, key, value)
		}
		spawn.Programs = append(spawn.Programs, described)
	}
	return spawn, nil
}

// MeetParents returns the intercommunicator to those that spawned this job, or nil if nobody did.
func (m *Manager) MeetParents() (*comm.Comm, error) {
	if m.Job.ParentSite == "" {
		return nil, nil
	}
	var name string
	parent, err := m.negotiateAtPort(m.Process.World(), coll.CommSpawn, 0, func() (_ string, _ Info, err error) {
		var where Info
		if m.Job.ParentSite == stack() {
			where = Info{"scope": "host"}
		}
		if name, err = m.OpenPort(where); err != nil {
			return "", nil, err
		}
		// The parents' root dials at once. If it can't get through, it has reported that.
		const leastSeconds = 30
		timeout := strconv.Itoa(max(leastSeconds, int(m.Params.PathTimeout.Seconds())))
		return name, Info{"timeout": timeout}, m.askMpirun(service.Request{Port: name}).Err()
	}, m.accept)
	if name != "" {
		err = cmp.Or(err, m.ClosePort(name))
	}
	if err != nil {
		return nil, fmt.Errorf("this spawned job can't meet its parents: %w", err)
	}
	parent.SetName("MPI_COMM_PARENT")
	return parent, nil
}

// A child is an mpirun that this process has started.
type child struct {
	job    job
	exited chan struct{}
}

// startMpirun forks on the program's thread, whose signal mask the children should have.
func (m *Manager) startMpirun(launch Launch, spawn service.Spawn) (_ *child, reply service.Reply) {
	fds, err := descriptor.Make(func() ([2]int, error) {
		return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	})
	if err != nil {
		return nil, service.Failed(os.NewSyscallError("socketpair", err))
	}
	socket := os.NewFile(uintptr(fds[0]), "mpirun")
	environ := slices.DeleteFunc(launch.Environ, func(entry string) bool { return strings.HasPrefix(entry, "PMIX_") })
	pid, err := descriptor.Make(func() (int, error) {
		files := []uintptr{uintptr(fds[1]), descriptor.Inheritable(unix.Stdout), descriptor.Inheritable(unix.Stderr)}
		return syscall.ForkExec(launch.Mpirun, []string{launch.Mpirun, service.SpawnFlag}, &syscall.ProcAttr{Env: environ, Files: files})
	})
	if _ = unix.Close(fds[1]); err != nil {
		_ = socket.Close()
		return nil, service.Failed(fmt.Errorf("spawning needs Highball's mpirun, at %s: %w", launch.Mpirun, ulimit.Explain(err)))
	}
	order := service.Order{Spawn: spawn, Family: m.Job.Name, Universe: m.Job.Universe, Elders: m.Job.Size, Running: len(m.Job.LocalRanks())}
	m.await(func() {
		if cmp.Or(json.NewEncoder(socket).Encode(order), json.NewDecoder(socket).Decode(&reply)) != nil {
			reply = service.Failed(fmt.Errorf("%s ended before it had started the job", launch.Mpirun))
		}
	})
	c := &child{exited: make(chan struct{})}
	go func() {
		defer close(c.exited)
		_, _ = io.Copy(io.Discard, socket) // unlike a wait for the process, this holds no thread
		_ = socket.Close()
		for { // the program may have reaped it
			if _, err := unix.Wait4(pid, nil, 0, nil); err != unix.EINTR {
				return
			}
		}
	}()
	return c, reply
}

func (m *Manager) addChild(c *child, j job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c.job = j
	m.children = append(slices.DeleteFunc(m.children, func(c *child) bool {
		select {
		case <-c.exited:
			return true
		default:
			return false
		}
	}), c)
}

// AwaitChildren waits for the jobs that this process has started by itself and is still connected
// to, as mpirun would. It must have left them, or they might be waiting for it.
func (m *Manager) AwaitChildren() {
	for _, c := range m.children {
		if m.Process.ConnectedTo(c.job.holds) {
			<-c.exited
		}
	}
}
