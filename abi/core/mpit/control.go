package mpit

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/tool"
)

// written holds the control variables that the program has set. toolLock guards it.
var written struct {
	tool.Settings
	frozen bool // a rank has started with them
}

// Freeze returns the environment for a rank to start with.
func Freeze() []string {
	toolLock.Lock()
	defer toolLock.Unlock()
	written.frozen = true
	return written.Over(program.Current.Environ())
}

// controlValue needs the lock.
func controlValue(p *param.Param) any {
	if a := attached.Load(); a != nil {
		return p.Value(a.params)
	}
	return p.Value(arg.Must(param.FromEnviron(written.Over(program.Current.Environ()))))
}

// leastTextRoom is the count of a variable that is a string, unless its value needs more.
const leastTextRoom = 1024

// A control is a handle on a control variable.
type control struct {
	*param.Param
	count int
}

func AsCvar(_ string, h handle) *control { return toolObject[*control](h, MPI_T_ERR_INVALID_HANDLE) }
func PutCvar(to *handle, c *control)     { putToolObject(to, c) }

func MPI_T_cvar_get_num() (int, error) { return len(controls()), nil }

func MPI_T_cvar_get_index(name string) (int, error) {
	return indexNamed(controls(), func(p param.Param) bool { return p.IsCalled(name) })
}

func MPI_T_cvar_get_info(index int, name address, nameRoom int, help address, helpRoom int) (
	nameLength, verbosity int, t handle, names *enumeration, helpLength, bind, scope int, err error,
) {
	p := itemAt(controls(), index)
	switch p.Value(param.Values{}).(type) {
	case uint64:
		t = MPI_UNSIGNED_LONG_LONG
	case float64:
		t = MPI_DOUBLE
	case string:
		t = MPI_CHAR
	case bool:
		t, names = MPI_INT, enumerationOf("switch", "off", "on")
	default:
		t = MPI_INT
	}
	scope = [...]int{param.AllRanks: MPI_T_SCOPE_ALL_EQ, param.AnyRank: MPI_T_SCOPE_LOCAL, param.Launcher: MPI_T_SCOPE_READONLY}[p.Scope]
	return putText(name, nameRoom, p.Name), MPI_T_VERBOSITY_USER_BASIC, t, names,
		putText(help, helpRoom, tool.Describe(p)), MPI_T_BIND_NO_OBJECT, scope, nil
}

func MPI_T_cvar_handle_alloc(index int, _ address) (*control, int, error) {
	toolLock.Lock()
	defer toolLock.Unlock()
	c := &control{new(itemAt(controls(), index)), 1}
	if text, isText := controlValue(c.Param).(string); isText {
		c.count = max(leastTextRoom, len(text)+1)
	}
	return c, c.count, nil
}

func MPI_T_cvar_handle_free(h *handle) error {
	AsCvar("handle", *h)
	endToolObject(h)
	return nil
}

func MPI_T_cvar_read(c *control, to address) error {
	toolLock.Lock()
	defer toolLock.Unlock()
	switch value := controlValue(c.Param).(type) {
	case uint64:
		*arg.Reference[uint64]("buf", to) = value
	case int32:
		*arg.Reference[int32]("buf", to) = value
	case float64:
		*arg.Reference[float64]("buf", to) = value
	case bool:
		arg.PutBool(arg.Reference[int32]("buf", to), value)
	case string:
		arg.PutString(arg.Reference[byte]("buf", to), c.count, value)
	}
	return nil
}

func MPI_T_cvar_write(c *control, from address) error {
	toolLock.Lock()
	defer toolLock.Unlock()
	current := controlValue(c.Param)
	var value any
	switch current.(type) {
	case uint64:
		value = *arg.Reference[uint64]("buf", from)
	case int32:
		value = *arg.Reference[int32]("buf", from)
	case float64:
		value = *arg.Reference[float64]("buf", from)
	case bool:
		value = *arg.Reference[int32]("buf", from) != 0
	case string:
		value = arg.String("buf", from)
	}
	switch {
	case c.Scope == param.Launcher:
		return toolError(MPI_T_ERR_CVAR_SET_NEVER)
	case value == current:
		return nil
	case written.frozen:
		return toolError(MPI_T_ERR_CVAR_SET_NOT_NOW)
	}
	return written.Write(*c.Param, value, program.Current.Environ())
}
