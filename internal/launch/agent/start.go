package agent

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/orphans"
	"github.com/highball-mpi/highball/internal/launch/prebuilt"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/internal/ulimit"
)

// A rank's descriptors lie above 9, because wrapper scripts take 3 to 9 for their own.
const (
	pmiFD       = pmi.MpirunFD
	deathPipeFD = 11
	traceFD     = 12
)

// starter holds what is the same for all of an agent's ranks.
type starter struct {
	*agent
	launch   control.Launch
	programs map[int]*executable
	loader   prebuilt.Loader
	allCPUs  []int

	agentEnviron []string // how a rank reaches this agent
}

func (a *agent) startAll(launch control.Launch) error {
	if err := orphans.Adopt(); err != nil {
		return err
	}
	allowed, err := topology.Affinity(0)
	if err != nil {
		return err
	}
	s := starter{agent: a, launch: launch, programs: make(map[int]*executable), allCPUs: allowed.List()}
	if s.deathPipe, err = newDeathPipe(); err != nil {
		return err
	}
	if a.fdServer, err = newFDServer(launch.Size); err != nil {
		return err
	}
	s.agentEnviron = []string{pmi.AgentVariable + "=" + a.fdServer.address, fmt.Sprint(pmi.NetworkVariable, "=", ownsocket.CurrentNamespace())}
	if launch.ReplaceMPI {
		if s.loader, err = prebuilt.ForMpirun(); err != nil {
			return err
		}
	}
	if launch.Recording.On {
		if a.recording, err = newRecording(a.link, launch); err != nil {
			return err
		}
	}
	for _, rank := range launch.Ranks {
		if err := s.start(rank); err != nil {
			return fmt.Errorf("can't start rank %d: %w", rank.Rank, err)
		}
	}
	return nil
}

func (s *starter) start(rank control.Rank) (err error) {
	program := s.programs[rank.Program]
	if program == nil {
		if program, err = prepare(s.launch, s.launch.Programs[rank.Program]); err != nil {
			return err
		}
		program.environ = s.loader.Environ(program.environ)
		s.programs[rank.Program] = program
	}
	files := slices.Repeat([]uintptr{noFile}, deathPipeFD+1)
	environ := slices.Concat(program.environ, rankEnviron(rank), s.agentEnviron)
	if s.recording != nil {
		buffers, setting, err := s.recording.assign(rank.Rank)
		if err != nil {
			return err
		}
		files, environ = append(files, buffers), append(environ, setting)
	}
	defer closeAll(files)
	ours, err := s.connect(rank, files)
	if err != nil {
		return err
	}
	if len(rank.CPUs) > 0 {
		if err := topology.Bind(rank.CPUs); err != nil && rank.MustBind {
			return fmt.Errorf("binding it to CPUs %v: %w", rank.CPUs, err)
		}
		defer func() { _ = topology.Bind(s.allCPUs) }() // fails only if the first did
	}
	// ForkExec also gives back the soft limit on open files, which Go raised for itself.
	pid, err := syscall.ForkExec(program.path, program.Argv, &syscall.ProcAttr{
		Dir:   program.Dir,
		Env:   environ,
		Files: files,
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return &programError{program.Argv[0], ulimit.Explain(err)}
	}
	s.running[pid] = rank.Rank
	// The rank is running already. It is not heard, and can't join the job, until it is tied.
	err = arm(files[deathPipeFD], pid)
	for stream, file := range ours {
		err = cmp.Or(err, s.relay.add(control.Port{Rank: rank.Rank, Stream: stream}, file))
	}
	return err
}

// connect fills in the rank's ends of its descriptors, and returns the other ends of those that it writes to.
func (s *starter) connect(rank control.Rank, files []uintptr) (map[control.Stream]*os.File, error) {
	ours := map[control.Stream]*os.File{}
	for _, c := range []struct {
		fd     int
		stream control.Stream
		open   func() (pair, error)
	}{{1, control.Stdout, terminalOrPipe}, {2, control.Stderr, pipeFromRank}, {pmiFD, control.PMI, socket}} {
		if c.stream == control.Stderr && s.launch.MergeStreams {
			fd, err := unix.FcntlInt(files[1], unix.F_DUPFD_CLOEXEC, 0)
			if err != nil {
				return nil, err
			}
			files[c.fd] = uintptr(fd)
			continue
		}
		p, err := c.open()
		if err != nil {
			return nil, err
		}
		files[c.fd], ours[c.stream] = uintptr(p.theirs), p.ours
	}
	if err := s.fdServer.keep(rank.Rank, files[pmiFD]); err != nil {
		return nil, err
	}
	stdin, err := pipeToRank()
	if err != nil {
		return nil, err
	}
	files[0] = uintptr(stdin.theirs)
	id, _ := identifyPipe(fmt.Sprint("/proc/self/fd/", stdin.theirs))
	s.inputPipes = append(s.inputPipes, id)
	if rank.ReadsInput {
		s.inputs[rank.Rank] = newInput(s.link, rank.Rank, stdin.ours)
	} else {
		_ = stdin.ours.Close()
	}
	files[deathPipeFD], err = s.deathPipe.newReader()
	return ours, err
}
