//go:build !go1.27

package crossing

// HasFiber reports whether the fiber has been tested with this Go and this processor.
const HasFiber = true

// rest returns code to C, and then runs each entry that C sends. It returns the error of the first that
// fails, or nil when C ends the fiber.
func rest(f *Fiber, code int32) (err error)
