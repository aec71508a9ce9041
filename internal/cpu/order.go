package cpu

import "sync/atomic"

// An Order shows the race detector a lock that lies in mapped memory, which it does not watch.
type Order struct{ passes atomic.Uint32 }

// Pass comes after taking the lock, and before releasing it. In other builds it does nothing.
func (o *Order) Pass() {
	if raceDetector {
		o.passes.Add(1)
	}
}
