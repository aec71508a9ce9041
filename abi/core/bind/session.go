package bind

import (
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
)

type session struct {
	*comm.Session
	handle  handle
	level   int
	hints   *info.Info
	handler atomic.Pointer[comm.ErrorHandler]
}

var sessions = handles.Table[*session]{Kind: handles.Session, IndexBits: handles.ObjectBits}

func AsSession(name string, h handle) *session { return sessions.Get(name, h) }

func PutSession(to *handle, s *session) {
	if *to = MPI_SESSION_NULL; s != nil {
		s.handle = sessions.Add(s)
		*to = s.handle
	}
}

const threadLevelKey = "thread_level"

var threadLevels = map[string]int{
	"MPI_THREAD_SINGLE": MPI_THREAD_SINGLE, "MPI_THREAD_FUNNELED": MPI_THREAD_FUNNELED,
	"MPI_THREAD_SERIALIZED": MPI_THREAD_SERIALIZED, "MPI_THREAD_MULTIPLE": MPI_THREAD_MULTIPLE,
}

func MPI_Session_init(hints *info.Info, handler *comm.ErrorHandler) (*session, error) {
	s, level := new(session), "MPI_THREAD_MULTIPLE"
	s.handler.Store(madeFor(forSession, handler))
	if asked, found := hints.Get(threadLevelKey); found {
		level = strings.TrimSpace(asked)
	}
	var known bool
	if s.level, known = threadLevels[level]; !known {
		return nil, mpierr.New(mpierr.InfoValue, "%s is %q, which is not the name of an MPI_THREAD constant", threadLevelKey, level)
	}
	s.hints = info.New(threadLevelKey, level, info.MemoryKindsKey, info.MemoryKinds)
	info.ForSession.Take(s.hints, hints, true)

	life.Lock()
	defer life.Unlock()
	users.sessions.Store(true)
	if err := joinJob(true); err != nil {
		return nil, err
	}
	s.Session = process().NewSession()
	life.sessions, life.hadSessions = life.sessions+1, true
	countUser(s.level, 1)
	running.Store(true)
	return s, nil
}

func MPI_Session_finalize(h *handle) error {
	s := sessions.Get("session", *h)
	s.Close()
	sessions.Free("session", h)

	life.Lock()
	defer life.Unlock()
	life.sessions--
	countUser(s.level, -1)
	running.Store(life.sessions > 0 || worldIsOpen())
	return departIfLast()
}

func MPI_Session_get_info(s *session) (*info.Info, error) { return s.hints.Clone(), nil }

func MPI_Session_get_num_psets(*session, *info.Info) (int, error) {
	return len(comm.ProcessSets()), nil
}

func MPI_Session_get_nth_pset(_ *session, _ *info.Info, n, room int, to address) (int, error) {
	sets := comm.ProcessSets()
	if n < 0 || n >= len(sets) {
		return room, mpierr.New(mpierr.Arg, "n is %d, but there are %d process sets", n, len(sets))
	}
	if room > 0 {
		arg.PutString(arg.Reference[byte]("pset_name", to), room, sets[n])
	}
	return len(sets[n]) + 1, nil
}

func MPI_Session_get_pset_info(s *session, set string) (*info.Info, error) {
	return info.New("mpi_size", strconv.Itoa(arg.Must(s.Group(set)).Size())), nil
}

const forSession = "session"

// A sessionError tells a session's handler which session it is called for.
type sessionError struct {
	error
	session handle
}

func MPI_Session_create_errhandler(function program.Callback) (*comm.ErrorHandler, error) {
	return &comm.ErrorHandler{Action: comm.User, For: forSession, Func: func(_ *comm.Comm, err error) {
		failure := err.(sessionError)
		handleError(function, program.Session, failure.session, failure.error)
	}}, nil
}

func MPI_Session_set_errhandler(s *session, handler *comm.ErrorHandler) error {
	s.handler.Store(madeFor(forSession, handler))
	return nil
}

func MPI_Session_get_errhandler(s *session) (*comm.ErrorHandler, error) { return s.handler.Load(), nil }

func MPI_Session_call_errhandler(s *session, code int) error {
	return callErrhandler(OnSession(s.handle), s.handler.Load(), code)
}

type sessionTarget struct {
	handler *comm.ErrorHandler
	session handle
}

func OnSession(h handle) errorTarget {
	if s := sessions.Find(h); s != nil {
		return sessionTarget{s.handler.Load(), h}
	}
	return nil
}

func (t sessionTarget) raise(err error) {
	switch t.handler.Action {
	case comm.Return:
	case comm.User:
		t.handler.Func(nil, sessionError{err, t.session})
	default:
		endJobFor(err)
	}
}
