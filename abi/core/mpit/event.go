package mpit

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/tool"
	"github.com/highball-mpi/highball/internal/trace"
)

// Events have one source, which is MPI_Wtime's clock.

func MPI_T_source_get_num() (int, error) { return 1, nil }

func checkSource(index int) { itemAt(make([]struct{}, 1), index) }

func MPI_T_source_get_info(index int, name address, nameRoom int, help address, helpRoom int) (
	nameLength, helpLength, ordering, ticksPerSecond, maxTicks int, hints *info.Info, err error,
) {
	checkSource(index)
	return putText(name, nameRoom, "calls"), putText(help, helpRoom, "The program's calls, by the clock of MPI_Wtime."),
		MPI_T_SOURCE_UNORDERED, int(time.Second), math.MaxInt64, new(info.Info), nil
}

func MPI_T_source_get_timestamp(index int) (int, error) {
	checkSource(index)
	return int(trace.Now()), nil
}

func MPI_T_event_get_num() (int, error) { return len(events()), nil }

func MPI_T_event_get_index(name string) (int, error) {
	return indexNamed(events(), func(e tool.Event) bool { return e.Name == name })
}

const elementSize = 4

func MPI_T_event_get_info(index int, name address, nameRoom int, types []handle, displacements []int64, help address, helpRoom int) (
	nameLength, verbosity, elements int, names *enumeration, hints *info.Info, helpLength, bind int, err error,
) {
	e := itemAt(events(), index)
	for i := range min(len(types), len(e.Elements)) {
		types[i] = MPI_INT
	}
	for i := range min(len(displacements), len(e.Elements)) {
		displacements[i] = int64(i * elementSize)
	}
	return putText(name, nameRoom, e.Name), MPI_T_VERBOSITY_USER_BASIC, len(e.Elements), enumerationOf(e.Name, e.Elements...), new(info.Info),
		putText(help, helpRoom, e.Help), MPI_T_BIND_NO_OBJECT, nil
}

// A registration has the callbacks of one event.
type registration struct {
	event     int
	handle    handle
	callbacks map[int]stateful // by safety; the standard ABI's values rise with it
	onDrop    program.Callback
	dropped   int

	users  int // the program, until it frees the handle, and the deliveries in progress
	onFree stateful
}

type stateful struct {
	program.Callback
	state address
}

// registrations is replaced under toolLock, so that a program with none never takes that.
var registrations atomic.Pointer[[]*registration]

func allRegistrations() []*registration {
	if all := registrations.Load(); all != nil {
		return slices.Clone(*all)
	}
	return nil
}

func AsRegistration(_ string, h handle) *registration {
	return toolObject[*registration](h, MPI_T_ERR_INVALID_HANDLE)
}

func PutRegistration(to *handle, l *registration) { *to = l.handle }

func MPI_T_event_handle_alloc(index int, _ address, _ *info.Info) (*registration, error) {
	itemAt(events(), index)
	toolLock.Lock()
	defer toolLock.Unlock()
	l := &registration{event: index, callbacks: map[int]stateful{}, users: 1}
	l.handle = toolObjects.Add(l)
	registrations.Store(new(append(allRegistrations(), l)))
	return l, nil
}

func MPI_T_event_handle_free(l *registration, state address, function program.Callback) error {
	toolLock.Lock()
	registrations.Store(new(slices.DeleteFunc(allRegistrations(), func(other *registration) bool { return other == l })))
	l.onFree = stateful{function, state}
	toolLock.Unlock()
	l.release()
	return nil
}

// release ends the registration with its last user.
func (l *registration) release() {
	toolLock.Lock()
	l.users--
	last := l.users == 0
	toolLock.Unlock()
	if !last {
		return
	}
	l.reportDrops(l.onFree.state)
	if f := l.onFree; f.Callback != nil {
		f.EventFree(l.handle, neededSafety(), f.state)
	}
	toolObjects.Remove(l.handle)
}

var safeties = []int{MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE}

func checkSafety(safety int) error {
	if !slices.Contains(safeties, safety) {
		return toolError(MPI_T_ERR_INVALID)
	}
	return nil
}

func neededSafety() int {
	if a := attached.Load(); a == nil || a.oneCaller() {
		return MPI_T_CB_REQUIRE_NONE
	}
	return MPI_T_CB_REQUIRE_THREAD_SAFE
}

func MPI_T_event_register_callback(l *registration, safety int, _ *info.Info, state address, function program.Callback) error {
	toolLock.Lock()
	defer toolLock.Unlock()
	l.callbacks[arg.Must(safety, checkSafety(safety))] = stateful{function, state}
	return nil
}

func MPI_T_event_set_dropped_handler(l *registration, function program.Callback) error {
	toolLock.Lock()
	defer toolLock.Unlock()
	l.onDrop = function
	return nil
}

// No hint bears on an event.
func MPI_T_event_handle_set_info(*registration, *info.Info) error   { return nil }
func MPI_T_event_handle_get_info(*registration) (*info.Info, error) { return new(info.Info), nil }
func MPI_T_event_callback_set_info(_ *registration, safety int, _ *info.Info) error {
	return checkSafety(safety)
}

func MPI_T_event_callback_get_info(_ *registration, safety int) (*info.Info, error) {
	return arg.Must(new(info.Info), checkSafety(safety)), nil
}

// An eventInstance is an event, for as long as its callbacks run.
type eventInstance struct {
	at       int
	elements []int32
}

func AsEvent(_ string, h handle) *eventInstance {
	return toolObject[*eventInstance](h, MPI_T_ERR_INVALID_HANDLE)
}

// Announce raises an event about c. No lock may be held.
func Announce(event int, c *comm.Comm) {
	all := allRegistrations()
	if len(all) == 0 {
		return
	}
	h := toolObjects.Add(&eventInstance{int(trace.Now()), []int32{int32(c.Rank()), int32(c.Size())}})
	defer endToolObject(&h)
	for _, l := range all {
		if l.event == event {
			l.deliver(h)
		}
	}
}

// deliver calls the least safe callback that is safe enough. If there is none, the event is dropped.
func (l *registration) deliver(event handle) {
	needed := neededSafety()
	toolLock.Lock()
	i := slices.IndexFunc(safeties, func(safety int) bool { return safety >= needed && l.callbacks[safety].Callback != nil })
	if i < 0 || !slices.Contains(allRegistrations(), l) {
		if slices.ContainsFunc(safeties, func(safety int) bool { return l.callbacks[safety].Callback != nil }) {
			l.dropped++
		}
		toolLock.Unlock()
		return
	}
	f := l.callbacks[safeties[i]]
	l.users++
	toolLock.Unlock()
	defer l.release()
	l.reportDrops(f.state)
	f.Event(event, l.handle, needed, f.state)
}

func (l *registration) reportDrops(state address) {
	toolLock.Lock()
	f, count := l.onDrop, l.dropped
	l.dropped = 0
	toolLock.Unlock()
	if f != nil && count > 0 {
		f.EventsDropped(count, l.handle, neededSafety(), state)
	}
}

func MPI_T_event_read(o *eventInstance, index int, to address) error {
	*arg.Reference[int32]("buffer", to) = itemAt(o.elements, index)
	return nil
}

func MPI_T_event_copy(o *eventInstance, to address) error {
	copy(arg.View[int32]("buffer", to, len(o.elements)), o.elements)
	return nil
}

func MPI_T_event_get_timestamp(o *eventInstance) (int, error) { return o.at, nil }
func MPI_T_event_get_source(*eventInstance) (int, error)      { return 0, nil }
