//go:build (!amd64 && !arm64) || go1.27

package crossing

// HasFiber reports whether the fiber has been tested with this Go and this processor.
const HasFiber = false

func rest(*Fiber, int32) error { panic("this build has no fiber") }
