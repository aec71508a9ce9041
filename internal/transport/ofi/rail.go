package ofi

import (
	"errors"
	"fmt"

	"github.com/highball-mpi/highball/internal/transport"
)

// A rail is an endpoint and its open operations. The first Receives numbers are those of receives.
type rail struct {
	Endpoint
	Traits
	t     *Transport
	index int

	inbox    *block
	unposted []int // receives that the provider has yet to take

	sends []send
	idle  []int // indices of sends
}

// A send is an open operation that carries a packet, or else a chunk of an rdmaSend.
type send struct {
	path     *path
	packet   *packet
	rdmaSend *rdmaSend
	chunk    int
	silent   bool // the write has no immediate data
	final    bool
}

func newRail(t *Transport, index int, endpoint Endpoint) *rail {
	r := &rail{Endpoint: endpoint, Traits: endpoint.Traits(), t: t, index: index}
	if meter := t.config.Meter; meter != nil {
		r.Endpoint = meteredEndpoint{endpoint, meter("ofi " + r.Device)}
	}
	r.sends = make([]send, r.Sends)
	for i := range r.sends {
		r.idle = append(r.idle, i)
	}
	return r
}

func (r *rail) room(op int) []byte { return r.inbox.memory[op*longStride:][:maxPacket] }

func (r *rail) listen() (err error) {
	if r.inbox, err = r.t.pool.newBlock(r.Receives*longStride, []*rail{r}, false); err != nil {
		return err
	}
	for op := range r.Receives {
		r.unposted = append(r.unposted, op)
	}
	return r.post()
}

func (r *rail) post() error {
	for last := len(r.unposted) - 1; last >= 0; last-- {
		op := r.unposted[last]
		if err := r.Receive(op, r.room(op), r.inbox.regions[r.index]); err == ErrBusy {
			break
		} else if err != nil {
			return fmt.Errorf("%s takes no receive: %w", r.Device, err)
		}
		r.unposted = r.unposted[:last]
	}
	return nil
}

// repost is left for the next poll, so that it does not delay an answer.
func (r *rail) repost() {
	if err := r.post(); err != nil {
		r.t.config.Fail(err)
	}
}

func (r *rail) poll(sink transport.LandingSink) {
	r.repost()
	for _, c := range r.Poll() {
		switch {
		case c.Op >= r.Receives:
			r.finish(c.Op-r.Receives, c.Err)
		case c.Err != nil && !errors.Is(c.Err, ErrTruncated): // which only a stranger can cause
			r.fail(c.Err)
		case c.Err != nil:
		case c.Op == Written:
			r.takeImmediate(c.Immediate>>chunkBits, int(c.Immediate%maxChunks), sink)
		case c.Op >= 0:
			if l := r.t.receive(r, r.room(c.Op)[:c.Length], sink); l != nil && r.isLong(c.Length) {
				l.noteLongPacket()
			}
		}
		if 0 <= c.Op && c.Op < r.Receives {
			r.unposted = append(r.unposted, c.Op)
		}
	}
}

func (r *rail) takeImmediate(handle uint32, chunk int, sink transport.LandingSink) {
	if w := r.t.buffers[handle]; w != nil && w.isEager {
		w.link.owedSlots++
		r.t.receive(r, w.slot(chunk), sink)
	} else {
		r.t.landed(handle, chunk, sink)
	}
}

// fail takes an error that names no peer, and so may have cost any of them a packet.
func (r *rail) fail(cause error) {
	for _, l := range r.t.links {
		for _, p := range l.paths {
			if p.rail == r && p.proved {
				p.lose(cause)
			}
		}
	}
}

// begin has start make an operation of s, if there is a number for one.
func (r *rail) begin(s send, start func(op int) error) error {
	last := len(r.idle) - 1
	if last < 0 {
		return ErrBusy
	}
	i := r.idle[last]
	err := start(r.Receives + i)
	if err == nil {
		r.sends[i], r.idle = s, r.idle[:last]
	}
	return err
}

func (r *rail) finish(i int, err error) {
	s := r.sends[i]
	r.sends[i], r.idle = send{}, append(r.idle, i)
	l := s.path.link
	if s.rdmaSend != nil {
		l.written(s, err)
		return
	}
	r.t.pool.release(s.packet)
	if s.final {
		l.finalAckDone, r.t.news = true, true
	} else if err != nil {
		s.path.lose(err)
	}
}
