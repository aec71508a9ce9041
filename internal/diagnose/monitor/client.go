package monitor

import (
	"encoding/json"
	"sync"

	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
)

// A Client is one rank's connection to the server. It queues in both directions, so that the rank's
// engine and the connection never wait for each other, and has no goroutine while the queues are empty.
// Its fields are set before it is used, and its functions may block.
type Client struct {
	Send   func(snapshot []byte)
	Answer func(diagnose.Question)
	Flush  func() // writes out the program's buffered output; may be nil

	outbound, inbound wire.Queue

	mu     sync.Mutex // held during Answer
	closed bool
}

// Tell queues a snapshot.
func (c *Client) Tell(finish func() *diagnose.Snapshot) {
	c.outbound.Add(func() { c.Send(wire.Encode(finish())) })
}

// Deliver queues an order from the monitor.
func (c *Client) Deliver(message []byte) {
	var o wire.Order
	if json.Unmarshal(message, &o) == nil {
		c.inbound.Add(func() { c.execute(o) })
	}
}

func (c *Client) execute(o wire.Order) {
	if o.Flush && c.Flush != nil {
		c.Flush()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.Answer(o.Question)
	}
}

// Close returns when Answer is not running, and never will again.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
}
