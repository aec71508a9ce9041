package mpi

import (
	"context"

	"github.com/highball-mpi/highball/internal/comm"
)

// An Envelope describes a message that has arrived, and has not been received.
type Envelope struct {
	Source, Tag int
	Bytes       int
}

func envelopeOf(s comm.Status) Envelope { return Envelope{int(s.Source), int(s.Tag), s.Size} }

// Probe waits until a matching message could be received, or ctx ends.
func (c *Comm) Probe(ctx context.Context, source, tag int) (Envelope, error) {
	defer recordWith(source, tag, none).end()
	status, err := c.core.Probe(ctx, source, tag)
	return envelopeOf(status), located(err)
}

// Iprobe reports whether a matching message could be received now.
func (c *Comm) Iprobe(source, tag int) (Envelope, bool, error) {
	if recorder == nil && c.core.NothingFor(source, tag) {
		return Envelope{}, false, nil
	}
	span := recordWith(source, tag, none)
	status, found, err := c.core.Iprobe(source, tag)
	return envelopeOf(status), found, span.endWith(err)
}

// A Message has been matched by a probe, so that no other goroutine's receive can take it.
// It must be received, by [Mrecv] or [Imrecv].
type Message struct {
	Envelope
	core comm.Message
}

// Mprobe is a matched probe: a Probe that sets the message aside for Mrecv.
func (c *Comm) Mprobe(ctx context.Context, source, tag int) (*Message, error) {
	return c.mprobe(ctx, source, tag, new(Message)) // inlined, so that the Message may lie on the caller's stack
}

func (c *Comm) mprobe(ctx context.Context, source, tag int, m *Message) (*Message, error) {
	span := recordWith(source, tag, none)
	core, err := c.core.Mprobe(ctx, source, tag)
	return m.set(core), span.endWith(err)
}

// Improbe is Mprobe, but returns nil if no matching message has arrived.
func (c *Comm) Improbe(source, tag int) (*Message, error) {
	return c.improbe(source, tag, new(Message))
}

func (c *Comm) improbe(source, tag int, m *Message) (*Message, error) {
	span := recordWith(source, tag, none)
	core, err := c.core.Improbe(source, tag)
	return m.set(core), span.endWith(err)
}

func (m *Message) set(core comm.Message) *Message {
	if core.IsNull() {
		return nil
	}
	m.Envelope, m.core = envelopeOf(core.Status()), core
	return m
}

// Mrecv receives a matched message into buf.
func Mrecv[T any](m *Message, buf []T) (Status, error) {
	room := bufferAs(buf, typeOf[T]())
	if room.Type == nil {
		return Status{}, locate(errElement[T]())
	}
	span := recordWith(none, none, len(buf)*sizeOf[T]())
	status, err := m.core.Recv(room)
	span.end()
	return received(status, err, sizeOf[T]())
}

// Imrecv starts an Mrecv.
func Imrecv[T any](m *Message, buf []T) (Request, error) {
	defer recordWith(none, none, len(buf)*sizeOf[T]()).end()
	b := bufferOf(buf)
	if b.Type == nil {
		return Request{}, locate(errElement[T]())
	}
	r, err := m.core.Irecv(b)
	return receiving(r, err, sizeOf[T]())
}
