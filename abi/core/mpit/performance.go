package mpit

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/abi/crossing"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/tool"
)

var meter tool.Meter

// crossingVariables say which way the calls of the thread that reads them have gone into Go.
func crossingVariables() []tool.Variable {
	count := func(name, help string, of func(*crossing.Fiber) uint64) tool.Variable {
		return tool.Variable{Name: name, Category: tool.Crossing, Class: tool.Generic, Help: help,
			Read: func(*p2p.Gauges) uint64 { return of(program.Current.Fiber()) }}
	}
	return []tool.Variable{
		count("calls_on_fiber", "Calls of this thread that have entered Go on its fiber.", func(f *crossing.Fiber) uint64 { return f.OnFiber }),
		count("fiber_wakings", "Those of them that found it suspended.", func(f *crossing.Fiber) uint64 { return f.Wakings }),
		count("calls_by_cgo", "Calls of this thread that have entered Go by cgo.", func(f *crossing.Fiber) uint64 { return f.ByCgo }),
	}
}

// A pvarSession is a session of performance variables.
type pvarSession struct{ tallies map[handle]*tool.Tally }

func AsPvarSession(_ string, h handle) *pvarSession {
	return toolObject[*pvarSession](h, MPI_T_ERR_INVALID_SESSION)
}

func PutPvarSession(to *handle, e *pvarSession) { putToolObject(to, e) }

// A variable's handle means something only in its session, so the bodies look it up.
func AsPvar(_ string, h handle) handle { return h }
func PutPvar(to *handle, h handle)     { *to = h }

func classOf(v tool.Variable) int {
	return [...]int{
		tool.Level: MPI_T_PVAR_CLASS_LEVEL, tool.Size: MPI_T_PVAR_CLASS_SIZE, tool.Generic: MPI_T_PVAR_CLASS_GENERIC,
		tool.Counter: MPI_T_PVAR_CLASS_COUNTER, tool.Aggregate: MPI_T_PVAR_CLASS_AGGREGATE,
	}[v.Class]
}

func MPI_T_pvar_get_num() (int, error) { return len(variables()), nil }

func MPI_T_pvar_get_index(name string, class int) (int, error) {
	return indexNamed(variables(), func(v tool.Variable) bool { return v.Name == name && classOf(v) == class })
}

func MPI_T_pvar_get_info(index int, name address, nameRoom int, help address, helpRoom int) (
	nameLength, verbosity, class int, t handle, names *enumeration, helpLength, bind int, readOnly, continuous, atomic bool, err error,
) {
	v := itemAt(variables(), index)
	accumulates := v.Class.Accumulates()
	return putText(name, nameRoom, v.Name), MPI_T_VERBOSITY_USER_BASIC, classOf(v), MPI_UNSIGNED_LONG_LONG, nil,
		putText(help, helpRoom, v.Help), MPI_T_BIND_NO_OBJECT, !accumulates, !accumulates, accumulates, nil
}

func MPI_T_pvar_session_create() (*pvarSession, error) {
	return &pvarSession{map[handle]*tool.Tally{}}, nil
}

func MPI_T_pvar_session_free(h *handle) error {
	toolLock.Lock()
	defer toolLock.Unlock()
	for tally := range AsPvarSession("session", *h).tallies {
		endToolObject(&tally)
	}
	endToolObject(h)
	return nil
}

func MPI_T_pvar_handle_alloc(e *pvarSession, index int, _ address) (handle, int, error) {
	toolLock.Lock()
	defer toolLock.Unlock()
	tally := meter.NewTally(itemAt(variables(), index))
	h := toolObjects.Add(tally)
	e.tallies[h] = tally
	return h, 1, nil
}

// tally needs the lock.
func (e *pvarSession) tally(h handle) *tool.Tally {
	if e.tallies[h] == nil {
		refuseTool(MPI_T_ERR_INVALID_HANDLE)
	}
	return e.tallies[h]
}

func MPI_T_pvar_handle_free(e *pvarSession, h *handle) error {
	toolLock.Lock()
	defer toolLock.Unlock()
	e.tally(*h)
	delete(e.tallies, *h)
	endToolObject(h)
	return nil
}

// change applies to one tally that accumulates, or to all those of the session.
func (e *pvarSession) change(h handle, refusal error, apply func(*tool.Tally)) error {
	toolLock.Lock()
	defer toolLock.Unlock()
	if h != MPI_T_PVAR_ALL_HANDLES {
		if !e.tally(h).Class.Accumulates() {
			return refusal
		}
		apply(e.tally(h))
		return nil
	}
	for _, tally := range e.tallies {
		if tally.Class.Accumulates() {
			apply(tally)
		}
	}
	return nil
}

func MPI_T_pvar_start(e *pvarSession, h handle) error {
	return e.change(h, toolError(MPI_T_ERR_PVAR_NO_STARTSTOP), func(t *tool.Tally) { t.Run(true) })
}

func MPI_T_pvar_stop(e *pvarSession, h handle) error {
	return e.change(h, toolError(MPI_T_ERR_PVAR_NO_STARTSTOP), func(t *tool.Tally) { t.Run(false) })
}

func MPI_T_pvar_reset(e *pvarSession, h handle) error {
	return e.change(h, toolError(MPI_T_ERR_PVAR_NO_WRITE), func(t *tool.Tally) { t.Swap(0) })
}

func (e *pvarSession) swap(h handle, value uint64, before *uint64) error {
	if h == MPI_T_PVAR_ALL_HANDLES {
		return toolError(MPI_T_ERR_INVALID_HANDLE)
	}
	return e.change(h, toolError(MPI_T_ERR_PVAR_NO_WRITE), func(t *tool.Tally) { *before = t.Swap(value) })
}

func MPI_T_pvar_write(e *pvarSession, h handle, from address) error {
	return e.swap(h, *arg.Reference[uint64]("buf", from), new(uint64))
}

func MPI_T_pvar_readreset(e *pvarSession, h handle, to address) error {
	return e.swap(h, 0, arg.Reference[uint64]("buf", to))
}

func MPI_T_pvar_read(e *pvarSession, h handle, to address) error {
	toolLock.Lock()
	defer toolLock.Unlock()
	*arg.Reference[uint64]("buf", to) = e.tally(h).Value()
	return nil
}
