// Package mpit has the bodies of the tool interface, MPI_T, by the conventions of package bind.
// It has a life of its own, apart from MPI_Init, and its errors are only ever returned.
package mpit

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/rank"
	"github.com/highball-mpi/highball/internal/tool"
)

type (
	address = uintptr
	handle  = uintptr
)

var (
	toolUsers   atomic.Int32
	toolLock    sync.Mutex // guards all its objects; no callback runs under it
	toolObjects = handles.Table[any]{Kind: handles.Tool, IndexBits: handles.ObjectBits}

	controls   = sync.OnceValue(param.All)
	variables  = sync.OnceValue(func() []tool.Variable { return append(tool.Variables(), crossingVariables()...) })
	events     = sync.OnceValue(tool.Events)
	categories = sync.OnceValue(tool.Categories)
)

// An attachment is what the interface keeps of the latest rank, also once that has left its job.
type attachment struct {
	params    param.Values
	oneCaller func() bool
}

var attached atomic.Pointer[attachment]

func toolError(class mpierr.Class) error {
	return mpierr.New(class, "%s", toolErrors[int(class)])
}

func refuseTool(class mpierr.Class) { panic(arg.Refusal{Err: toolError(class)}) }

var toolErrors = map[int]string{
	MPI_T_ERR_CANNOT_INIT:       "MPI_T_ERR_CANNOT_INIT: the tool interface cannot be initialized",
	MPI_T_ERR_NOT_ACCESSIBLE:    "MPI_T_ERR_NOT_ACCESSIBLE: not accessible at this time",
	MPI_T_ERR_NOT_INITIALIZED:   "MPI_T_ERR_NOT_INITIALIZED: MPI_T_init_thread has not been called",
	MPI_T_ERR_NOT_SUPPORTED:     "MPI_T_ERR_NOT_SUPPORTED: not supported",
	MPI_T_ERR_MEMORY:            "MPI_T_ERR_MEMORY: out of memory",
	MPI_T_ERR_INVALID:           "MPI_T_ERR_INVALID: invalid argument or value",
	MPI_T_ERR_INVALID_INDEX:     "MPI_T_ERR_INVALID_INDEX: nothing has this index",
	MPI_T_ERR_INVALID_ITEM:      "MPI_T_ERR_INVALID_ITEM: the enumeration has no such item",
	MPI_T_ERR_INVALID_SESSION:   "MPI_T_ERR_INVALID_SESSION: not a session of performance variables",
	MPI_T_ERR_INVALID_HANDLE:    "MPI_T_ERR_INVALID_HANDLE: invalid handle",
	MPI_T_ERR_INVALID_NAME:      "MPI_T_ERR_INVALID_NAME: nothing has this name",
	MPI_T_ERR_OUT_OF_HANDLES:    "MPI_T_ERR_OUT_OF_HANDLES: no more handles",
	MPI_T_ERR_OUT_OF_SESSIONS:   "MPI_T_ERR_OUT_OF_SESSIONS: no more sessions",
	MPI_T_ERR_CVAR_SET_NOT_NOW:  "MPI_T_ERR_CVAR_SET_NOT_NOW: the variable can be set only before MPI starts",
	MPI_T_ERR_CVAR_SET_NEVER:    "MPI_T_ERR_CVAR_SET_NEVER: only the launcher can set the variable",
	MPI_T_ERR_PVAR_NO_WRITE:     "MPI_T_ERR_PVAR_NO_WRITE: the variable cannot be written or reset",
	MPI_T_ERR_PVAR_NO_STARTSTOP: "MPI_T_ERR_PVAR_NO_STARTSTOP: the variable cannot be started or stopped",
	MPI_T_ERR_PVAR_NO_ATOMIC:    "MPI_T_ERR_PVAR_NO_ATOMIC: the variable cannot be read and reset at once",
}

// ErrorText returns what MPI_Error_string says of one of the interface's codes, and "" for any other.
func ErrorText(code int) string { return toolErrors[code] }

// Code returns the interface's own code for an error, which may be a converter's refusal.
func Code(err error) int32 {
	switch code := int32(mpierr.ClassOf(err)); {
	case toolErrors[int(code)] != "":
		return code
	case code == MPI_ERR_NO_MEM:
		return MPI_T_ERR_OUT_OF_HANDLES
	}
	return MPI_T_ERR_INVALID
}

// Attach gives the interface a rank that has started, and a test of whether only one thread may call it.
func Attach(r *rank.Rank, oneCaller func() bool) {
	toolLock.Lock()
	defer toolLock.Unlock()
	attached.Store(&attachment{r.Params, oneCaller})
	meter.Attach(r.Gauges)
}

// Detach comes before the rank leaves its job.
func Detach() {
	toolLock.Lock()
	defer toolLock.Unlock()
	meter.Detach()
}

// NeedTools refuses a call that comes before MPI_T_init_thread.
func NeedTools() {
	if toolUsers.Load() == 0 {
		refuseTool(MPI_T_ERR_NOT_INITIALIZED)
	}
}

func MPI_T_init_thread(required int) (int, error) {
	if !arg.IsThreadLevel(required) {
		return MPI_THREAD_SINGLE, toolError(MPI_T_ERR_INVALID)
	}
	toolUsers.Add(1)
	return required, nil
}

func MPI_T_finalize() error {
	toolLock.Lock()
	defer toolLock.Unlock()
	NeedTools()
	if toolUsers.Add(-1) == 0 {
		registrations.Store(nil)
	}
	return nil
}

// toolObject returns what a handle names, or refuses it with the given code.
func toolObject[T any](h handle, class mpierr.Class) T {
	if object, ok := toolObjects.Find(h).(T); ok {
		return object
	}
	panic(arg.Refusal{Err: toolError(class)})
}

func putToolObject[T any](to *handle, object *T) {
	if *to = 0; object != nil {
		*to = toolObjects.Add(object)
	}
}

func endToolObject(h *handle) {
	toolObjects.Remove(*h)
	*h = 0
}

func itemAt[T any](all []T, index int) T {
	if index < 0 || index >= len(all) {
		refuseTool(MPI_T_ERR_INVALID_INDEX)
	}
	return all[index]
}

func indexNamed[T any](all []T, isIt func(T) bool) (int, error) {
	index := slices.IndexFunc(all, isIt)
	if index < 0 {
		refuseTool(MPI_T_ERR_INVALID_NAME)
	}
	return index, nil
}

// putText stores what fits of a string, and returns that length with its terminator. Given no
// room, it returns the length of the whole.
func putText(to address, room int, text string) int {
	if start := arg.Pointer[byte](to); start != nil && room > 0 {
		return arg.PutString(start, room, text) + 1
	}
	return len(text) + 1
}

// An enumeration names the numbers from 0. There are few, and their handles never end.
type enumeration struct {
	name   string
	items  []string
	handle handle
}

var enumerations = map[string]*enumeration{}

func enumerationOf(name string, items ...string) *enumeration {
	toolLock.Lock()
	defer toolLock.Unlock()
	if enumerations[name] == nil {
		e := &enumeration{name: name, items: items}
		e.handle, enumerations[name] = toolObjects.Add(e), e
	}
	return enumerations[name]
}

func AsEnumtype(_ string, h handle) *enumeration {
	return toolObject[*enumeration](h, MPI_T_ERR_INVALID_HANDLE)
}

func PutEnumtype(to *handle, e *enumeration) {
	if *to = MPI_T_ENUM_NULL; e != nil {
		*to = e.handle
	}
}

func MPI_T_enum_get_info(e *enumeration, name address, room int) (int, int, error) {
	return len(e.items), putText(name, room, e.name), nil
}

func MPI_T_enum_get_item(e *enumeration, index int, name address, room int) (int, int, error) {
	return index, putText(name, room, itemAt(e.items, index)), nil
}

func MPI_T_category_get_num() (int, error) { return len(categories()), nil }

// No category is ever added.
func MPI_T_category_changed() (int, error) { return 0, nil }

func MPI_T_category_get_index(name string) (int, error) {
	return indexNamed(categories(), func(c tool.Category) bool { return c.Name == name })
}

func inCategory[T any](index int, all []T, categoryOf func(T) string) (indices []int32) {
	name := itemAt(categories(), index).Name
	for i, item := range all {
		if categoryOf(item) == name {
			indices = append(indices, int32(i))
		}
	}
	return indices
}

func controlsIn(index int) []int32 {
	return inCategory(index, controls(), func(param.Param) string { return tool.Parameters })
}

func variablesIn(index int) []int32 {
	return inCategory(index, variables(), func(v tool.Variable) string { return v.Category })
}

func eventsIn(index int) []int32 {
	return inCategory(index, events(), func(e tool.Event) string { return e.Category })
}

func categoriesIn(index int) []int32 {
	return inCategory(index, categories(), func(c tool.Category) string { return c.Parent })
}

func MPI_T_category_get_info(index int, name address, nameRoom int, help address, helpRoom int) (_, _, _, _, _ int, _ error) {
	c := itemAt(categories(), index)
	return putText(name, nameRoom, c.Name), putText(help, helpRoom, c.Help),
		len(controlsIn(index)), len(variablesIn(index)), len(categoriesIn(index)), nil
}

func MPI_T_category_get_num_events(index int) (int, error) { return len(eventsIn(index)), nil }

func putIndices(to, indices []int32) error {
	copy(to, indices)
	return nil
}

func MPI_T_category_get_cvars(index int, to []int32) error  { return putIndices(to, controlsIn(index)) }
func MPI_T_category_get_pvars(index int, to []int32) error  { return putIndices(to, variablesIn(index)) }
func MPI_T_category_get_events(index int, to []int32) error { return putIndices(to, eventsIn(index)) }
func MPI_T_category_get_categories(index int, to []int32) error {
	return putIndices(to, categoriesIn(index))
}
