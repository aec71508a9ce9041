// Package counter is the shared file pointer: a number that all ranks of a communicator add to atomically.
package counter

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Counter is kept by rank 0, which answers the others whenever it makes progress. While it
// computes, their waits wake it for asynchronous progress.
type Counter struct {
	comm *comm.Comm

	// At rank 0, under the engine's lock:
	value    int
	task     p2p.Task
	question *p2p.Request // being received, or nil
	amount   [1]int       // its data
}

// Tag is the tag of a counter's messages. Nothing else on the communicator may use it.
const Tag = comm.MaxTag

// New returns a counter at zero. No rank may use it before rank 0 has made its own.
func New(c *comm.Comm) *Counter {
	n := &Counter{comm: c}
	if c.Rank() == 0 {
		n.task.Advance = n.answer
		n.onArrival(&n.task)
	}
	return n
}

// Free ends the answering. Every rank must be done with the counter.
func (n *Counter) Free() { n.onArrival(nil) }

func (n *Counter) onArrival(t *p2p.Task) {
	e := n.comm.Engine()
	e.Lock()
	e.OnArrival(n.comm.ID(), t)
	e.Unlock()
}

// Set is for rank 0 alone.
func (n *Counter) Set(value int) {
	e := n.comm.Engine()
	e.Lock()
	n.value = value
	e.Unlock()
}

// Add adds atomically, and returns the value before.
func (n *Counter) Add(amount int) (int, error) {
	c := n.comm
	e := c.Engine()
	e.Lock()
	if c.Rank() == 0 {
		before := n.value
		n.value += amount
		e.Unlock()
		return before, nil
	}
	// Answers come in the order of the questions, so threads need no tags of their own.
	words := []int{amount, 0}
	question, answer := new(p2p.Request), &p2p.Request{Task: &p2p.Task{Advance: func() {}, Unattended: true}}
	c.StartReceive(answer, datatype.BytesOf(words[1:]), 0, Tag)
	c.StartSend(question, datatype.BytesOf(words[:1]), 0, Tag)
	e.Wait(question)
	e.Wait(answer)
	e.Unlock()
	return words[1], cmp.Or(question.Status.Err, answer.Status.Err)
}

func (n *Counter) answer() {
	c := n.comm
	e := c.Engine()
	for {
		if n.question == nil {
			m := e.Probe(p2p.Envelope{Context: c.ID(), Source: p2p.AnySource, Tag: Tag})
			if m == nil {
				return
			}
			e.Take(m)
			n.question = &p2p.Request{Task: &n.task}
			e.ReceiveMatched(n.question, m, datatype.BytesOf(n.amount[:]))
		}
		if !n.question.Done() { // its sender lacked credit
			return
		}
		asker, before := int(n.question.Status.Source), []int{n.value}
		n.value, n.question = n.value+n.amount[0], nil
		c.StartSend(new(p2p.Request), datatype.BytesOf(before), asker, Tag)
	}
}
