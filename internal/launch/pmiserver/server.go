// Package pmiserver answers a job's PMI-1 requests, and so knows which ranks are inside MPI.
// It does no I/O. Any error that it returns means that the job can't go on.
package pmiserver

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// Job is what a server tells ranks about their job.
type Job struct {
	Name         string
	LauncherPIDs []int // by host: an ancestor of all its ranks
	AppNums      []int // by rank
	Mapping      pmi.Mapping
	Notice       func(text string) // takes what a rank has to tell the user
	OOB          func(rank int, message []byte)
	Service      func(rank int, request []byte) // must lead to AnswerService

	Universe       int
	ParentSite     string       // if it was spawned
	Oversubscribed map[int]bool // by host
}

// Abort is the error for a rank that asks for the job to end.
type Abort struct{ Rank, Code int }

func (a *Abort) Error() string {
	return fmt.Sprintf("rank %d aborted the job with code %d", a.Rank, a.Code)
}

// Server holds the state of one job.
//
// A wrapper script may run several MPI programs, one after another. Each is a round with a
// name of its own, in which every rank must take part, unless it uses only sessions.
type Server struct {
	job    Job
	reply  func(rank int, line []byte)
	ranks  []client
	values map[string]string

	round  int // the latest that any rank has entered
	needed int // the latest in which some rank needs all the others
	fenced int // ranks that wait in the barrier
	gone   int // of the ranks that have exited, the one in the earliest round, or -1
}

type client struct {
	partial []byte // the start of its next request
	request []byte // the pieces so far of a service request
	round   int    // how often it has initialized
	inside  bool   // between init and finalize
	session bool   // it began with one, rather than with MPI_Init
	fenced  bool
	oob
}

// New returns a server that sends its replies, newline included, through reply.
func New(job Job, reply func(rank int, line []byte)) *Server {
	return &Server{
		job: job, reply: reply, ranks: make([]client, len(job.AppNums)), gone: -1,
		values: map[string]string{pmi.MappingKey: job.Mapping.String()},
	}
}

// Feed serves the next bytes that a rank wrote.
func (s *Server) Feed(rank int, data []byte) error {
	c := &s.ranks[rank]
	c.partial = append(c.partial, data...)
	for {
		line, rest, whole := bytes.Cut(c.partial, []byte{'\n'})
		if len(line) >= pmi.MaxLine {
			return fmt.Errorf("rank %d sent a PMI request of more than %d bytes", rank, pmi.MaxLine)
		}
		if !whole {
			return s.checkNobodyStranded()
		}
		c.partial = rest
		if err := s.serve(rank, pmi.Line(line)); err != nil {
			return err
		}
	}
}

// Exited notes that a rank has ended, and returns an error if others can't do without it.
func (s *Server) Exited(rank int) error {
	switch c := &s.ranks[rank]; {
	case c.inside && c.session:
		return fmt.Errorf("rank %d exited without calling MPI_Session_finalize or MPI_Finalize, or without running its exit handlers", rank)
	case c.inside:
		return fmt.Errorf("rank %d exited without calling MPI_Finalize", rank)
	}
	if s.gone < 0 || s.ranks[rank].round < s.ranks[s.gone].round {
		s.gone = rank
	}
	return s.checkNobodyStranded()
}

// Finalized reports whether a rank has been through MPI and left it properly.
func (s *Server) Finalized(rank int) bool { return s.ranks[rank].round > 0 && !s.ranks[rank].inside }

// InUse reports whether any rank has entered MPI.
func (s *Server) InUse() bool { return s.round > 0 }

func (s *Server) checkNobodyStranded() error {
	switch {
	case s.gone < 0:
	case s.ranks[s.gone].round < s.needed:
		return fmt.Errorf("rank %d exited without calling MPI_Init, which other ranks have called", s.gone)
	case s.fenced > 0:
		return fmt.Errorf("rank %d has exited, but other ranks wait for it in a PMI barrier", s.gone)
	}
	return nil
}

func (s *Server) serve(rank int, request pmi.Line) error {
	switch request.Field("cmd") {
	case "init":
		return s.init(rank, request)
	case "get_maxes":
		s.answer(rank, "maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d", pmi.MaxName, pmi.MaxKey, pmi.MaxValue)
	case "get_appnum":
		s.answer(rank, "appnum rc=0 appnum=%d", s.job.AppNums[rank])
	case "get_universe_size":
		s.answer(rank, "universe_size rc=0 size=%d", len(s.ranks))
	case "get_my_kvsname":
		s.answer(rank, "my_kvsname rc=0 kvsname=%s", s.nameFor(rank))
	case "put":
		s.values[request.Field("key")] = request.Field("value")
		s.answer(rank, "put_result rc=0 msg=success")
	case "get":
		if value, ok := s.values[request.Field("key")]; ok {
			s.answer(rank, "get_result rc=0 msg=success value=%s", value)
		} else {
			s.answer(rank, "get_result rc=-1 msg=key_not_found value=unknown")
		}
	case "barrier_in":
		s.fence(rank)
	case "finalize":
		s.ranks[rank].inside = false
		s.answer(rank, "finalize_ack rc=0")
	case pmi.CommandNotice:
		text, err := request.Notice()
		if err != nil {
			return fmt.Errorf("rank %d sent a garbled notice: %w", rank, err)
		}
		s.job.Notice(text)
	case pmi.CommandOOB:
		return s.takeOOB(rank, request)
	case pmi.CommandRequireAll:
		s.needed = max(s.needed, s.ranks[rank].round)
	case pmi.CommandService:
		return s.takeService(rank, request)
	case pmi.CommandOOBAck:
		s.ranks[rank].unread -= pmi.OOBBatch
	case "abort":
		code, err := strconv.Atoi(request.Field("exitcode"))
		if err != nil {
			code = 1
		}
		return &Abort{rank, code}
	default:
		return fmt.Errorf("rank %d sent a PMI request that mpirun does not serve: %.80q", rank, request)
	}
	return nil
}

func (s *Server) init(rank int, request pmi.Line) error {
	const response = "response_to_init pmi_version=1 pmi_subversion=1"
	c := &s.ranks[rank]
	if c.inside {
		return fmt.Errorf("rank %d started a second MPI program before its first called MPI_Finalize", rank)
	}
	if request.Field("pmi_version") != "1" {
		s.answer(rank, response+" rc=-1")
		return nil
	}
	pid, _ := strconv.Atoi(request.Field(pmi.FieldPID))
	c.inside, c.oob = true, oob{pid: pid}
	c.round++
	s.round = max(s.round, c.round)
	if c.session = request.Field(pmi.FieldOptional) != ""; !c.session {
		s.needed = max(s.needed, c.round)
	}
	mapping := s.values[pmi.MappingKey]
	if len(mapping) > pmi.MaxValue/2 { // other clients read lines of 1 KiB; ours will ask
		mapping = ""
	}
	s.answer(rank, response+" rc=0 %s=%s %s=%d %s=%d %s=%s%s", pmi.FieldJob, s.nameFor(rank),
		pmi.FieldLauncher, s.job.LauncherPIDs[s.job.Mapping.HostOf(rank)], pmi.FieldAppNum, s.job.AppNums[rank], pmi.FieldMapping, mapping, s.familyFields(rank))
	return nil
}

func (s *Server) fence(rank int) {
	if c := &s.ranks[rank]; !c.fenced {
		c.fenced = true
		s.fenced++
	}
	if s.fenced < len(s.ranks) {
		return
	}
	s.fenced = 0
	for rank := range s.ranks {
		s.ranks[rank].fenced = false
		s.answer(rank, "barrier_out rc=0")
	}
}

func (s *Server) nameFor(rank int) string {
	return s.job.Name + "-" + strconv.Itoa(s.ranks[rank].round)
}

func (s *Server) answer(rank int, format string, args ...any) {
	s.reply(rank, fmt.Appendf(nil, "cmd="+format+"\n", args...))
}
