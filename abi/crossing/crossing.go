// Package crossing carries a call from a C front into the Go core. The front writes the call in a
// Frame, and the core's Entry of that number runs it.
package crossing

// MaxArguments is the most that a function of the API table has.
const MaxArguments = 13

// A Frame is one call, on the C caller's stack: struct hb_frame. Only the arguments that the function
// has exist. Each is a word, because Go dies on a pointer that holds a handle or a sentinel.
type Frame struct {
	Function uintptr // an index into Core.Entries
	caller   uintptr
	Args     [MaxArguments]uintptr
}

const fromFortran = 1 << 63

// Caller returns the address in the program that the call returns to.
func (f *Frame) Caller() uintptr { return f.caller &^ fromFortran }

// FromFortran reports whether the program made the call through a Fortran binding.
func (f *Frame) FromFortran() bool { return f.caller&fromFortran != 0 }

// An Entry runs one function. It fails by returning an error, or by a panic.
type Entry func(*Frame) error

// A Core is what the fronts call.
type Core struct {
	Entries []Entry

	// Fail deals with a call that has failed, and returns its error code. It gets either the entry's
	// error, or what it panicked with. In that case the entry's frames are still on the stack.
	Fail func(f *Frame, err error, panicked any) int32
}

// Call runs a call that has come by cgo, and returns its error code.
func (c *Core) Call(f *Frame) (code int32) {
	defer func() {
		if cause := recover(); cause != nil {
			code = c.Fail(f, nil, cause)
		}
	}()
	if err := c.Entries[f.Function](f); err != nil {
		return c.Fail(f, err, nil)
	}
	return 0
}
