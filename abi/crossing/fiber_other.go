//go:build !amd64 || go1.27

package crossing

// HasFiber reports whether the fiber has been tested with this Go and this processor.
//
// On arm64 Go saves the frame pointer below the stack pointer, where a C signal handler without SA_ONSTACK
// overwrites it, and runtime.entersyscall dies of that. A fiber would call that function after most calls.
const HasFiber = false

func rest(*Fiber, int32) error { panic("this build has no fiber") }
