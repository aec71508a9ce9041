package crossing

import "unsafe"

// A Fiber is one thread's cgo call that stays open, so that its later calls need only switch stacks.
// It lies in the thread's own storage, at the start of struct hb_thread. The front's fiber.c has the rules.
//
// Between calls the goroutine rests in the function rest. A resting fiber is either running, as far as the
// runtime knows, or suspended, which the runtime takes for a system call.
//
// This assumes the following of Go, and each has a test:
//
//  1. A func value can be called as cmd/compile/abi-internal.md says, and keeps the frame pointer.
//  2. Assembly may call runtime.entersyscall and exitsyscall, as golang.org/x/sys does. The first never
//     waits for the collector, and any thread may call it for a goroutine that does not run.
//  3. A goroutine begins with the bounds of its stack and the guard that prologues compare with.
//     The runtime asks it to yield by raising the guard.
//  4. runtime.writeBarrier, which compiled code tests, is not zero while the collector marks.
//  5. The runtime asks x_cgo_getstackbound for the bounds of a calling thread's stack, and works with any
//     that hold the stack pointer.
//  6. A thread that ends stays out of the runtime if x_crosscall2_ptr is null.
type Fiber struct {
	Frame     *Frame  // the innermost call that the thread is in, by either way
	SP        uintptr // where the goroutine rests
	Goroutine uintptr
	Resume    uintptr // the code in rest that takes the next call
	Caller    uintptr // the frame pointer of the C code that has switched to the fiber
	entries   uintptr // the address of the first

	// The thread's calls on the fiber, those of them that found it suspended, and its calls by cgo.
	OnFiber, Wakings, ByCgo uint64
}

// Serve is the fiber's cgo call. It returns when the thread ends.
func (c *Core) Serve(f *Fiber) {
	f.entries = uintptr(unsafe.Pointer(&c.Entries[0]))
	for code, open := int32(0), true; open; {
		code, open = c.serveUntilFailure(f, code)
	}
}

// serveUntilFailure returns a code to C, and runs calls until one fails or the fiber ends.
func (c *Core) serveUntilFailure(f *Fiber, answer int32) (code int32, open bool) {
	defer func() {
		if cause := recover(); cause != nil {
			code, open = c.Fail(f.Frame, nil, cause), true
		}
	}()
	if err := rest(f, answer); err != nil {
		return c.Fail(f.Frame, err, nil), true
	}
	return 0, false
}
