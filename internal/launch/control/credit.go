package control

import "sync/atomic"

// Credit is the sender's side of one port's flow control.
type Credit struct {
	spent    atomic.Int64
	returned chan struct{}
}

// NewCredit starts with MaxCredit bytes.
func NewCredit() *Credit { return &Credit{returned: make(chan struct{}, 1)} }

// Await waits until there is credit, and returns how much. One goroutine may call it.
func (c *Credit) Await() int {
	for {
		if free := MaxCredit - int(c.spent.Load()); free > 0 {
			return free
		}
		<-c.returned
	}
}

// Spend records bytes that were sent.
func (c *Credit) Spend(bytes int) { c.spent.Add(int64(bytes)) }

// Return records bytes that were Taken.
func (c *Credit) Return(bytes int) {
	c.spent.Add(-int64(bytes))
	select {
	case c.returned <- struct{}{}:
	default:
	}
}
