package netmod

import (
	"sync"
	"sync/atomic"
)

// Cards asks the launcher how to reach peers. That may take long, so each question has a goroutine,
// and its answer waits for the transport's next poll. The zero value is ready for use.
type Cards struct {
	fetching sync.WaitGroup
	arrived  atomic.Bool

	mu      sync.Mutex
	answers []func()
}

// Get has a later Deliver call take with what ask returns. announce says, from another
// goroutine, that there is something to deliver.
func (c *Cards) Get(peer int, ask func(peer int) (string, error), take func(card string, err error), announce func()) {
	c.fetching.Go(func() {
		card, err := ask(peer)
		c.mu.Lock()
		c.answers = append(c.answers, func() { take(card, err) })
		c.arrived.Store(true)
		c.mu.Unlock()
		announce()
	})
}

// Arrived reports whether there is something to deliver.
func (c *Cards) Arrived() bool { return c.arrived.Load() }

// Deliver hands over the answers that have come.
func (c *Cards) Deliver() {
	c.mu.Lock()
	answers := c.answers
	c.answers = nil
	c.arrived.Store(false)
	c.mu.Unlock()
	for _, take := range answers {
		take()
	}
}

// Wait returns when every answer has been announced.
func (c *Cards) Wait() { c.fetching.Wait() }
