package comm

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/p2p"
)

// A Counter is a number that all ranks of a communicator share. Rank 0 keeps it, and answers the
// others in its turns of progress: while it computes, those that their nudges bring about.
// Nothing else on the communicator may use CounterTag.
type Counter struct {
	comm *Comm

	// At rank 0, under the engine's lock:
	value    int
	task     p2p.Task
	question *p2p.Request // being received, or nil
	amount   [1]int       // its data
}

// CounterTag is the tag of a counter's messages.
const CounterTag = MaxTag

// NewCounter returns a counter at zero. No rank may use it before rank 0 has made its own.
func (c *Comm) NewCounter() *Counter {
	n := &Counter{comm: c}
	if c.rank == 0 {
		n.task.Advance = n.answer
		n.attend(&n.task)
	}
	return n
}

// Free ends the answering. Every rank must be done with the counter.
func (n *Counter) Free() { n.attend(nil) }

func (n *Counter) attend(t *p2p.Task) {
	e := n.comm.process.engine
	e.Lock()
	e.OnArrival(n.comm.context, t)
	e.Unlock()
}

// Set is for rank 0 alone.
func (n *Counter) Set(value int) {
	e := n.comm.process.engine
	e.Lock()
	n.value = value
	e.Unlock()
}

// Add adds atomically, and returns the value before.
func (n *Counter) Add(amount int) (int, error) {
	c := n.comm
	e := c.process.engine
	e.Lock()
	if c.rank == 0 {
		before := n.value
		n.value += amount
		e.Unlock()
		return before, nil
	}
	// Answers come in the order of the questions, so threads need no tags of their own.
	words := []int{amount, 0}
	question, answer := new(p2p.Request), &p2p.Request{Task: &p2p.Task{Advance: func() {}, Unattended: true}}
	e.Receive(answer, c.sender(0), c.envelope(0, CounterTag), bytesOf(words[1:]))
	e.Send(question, c.sender(0), c.envelope(c.rank, CounterTag), bytesOf(words[:1]), p2p.Standard)
	e.Wait(question)
	e.Wait(answer)
	e.Unlock()
	return words[1], cmp.Or(question.Status.Err, answer.Status.Err)
}

func (n *Counter) answer() {
	c := n.comm
	e := c.process.engine
	for {
		if n.question == nil {
			m := e.MatchProbe(c.envelope(AnySource, CounterTag))
			if m == nil {
				return
			}
			n.question = &p2p.Request{Task: &n.task}
			e.ReceiveMatched(n.question, m, bytesOf(n.amount[:]))
		}
		if !n.question.Done() { // its sender lacked credit
			return
		}
		asker, before := c.sender(int(n.question.Status.Source)), []int{n.value}
		n.value, n.question = n.value+n.amount[0], nil
		e.Send(new(p2p.Request), asker, c.envelope(0, CounterTag), bytesOf(before), p2p.Standard)
	}
}
