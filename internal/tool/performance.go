package tool

import "github.com/highball-mpi/highball/internal/p2p"

// A Class says how a performance variable behaves.
type Class uint8

// The classes. Counters and aggregates accumulate; the others are read as they stand.
const (
	Level Class = iota
	Size
	Generic
	Counter
	Aggregate
)

// Accumulates reports whether a variable of the class can be started, stopped and written.
func (c Class) Accumulates() bool { return c >= Counter }

// A Variable is a performance variable of the whole process.
type Variable struct {
	Name, Category string
	Class          Class
	Help           string
	Read           func(*p2p.Gauges) uint64
}

// Variables returns the performance variables.
func Variables() []Variable {
	type g = *p2p.Gauges
	return []Variable{
		{"unexpected_messages", Matching, Level, "Messages that wait for a receive, with their data or as an RTS.", func(g g) uint64 { return g.Unexpected }},
		{"unexpected_total", Matching, Counter, "Messages that have had to wait for a receive.", func(g g) uint64 { return g.UnexpectedTotal }},
		{"posted_receives", Matching, Level, "Receives that wait for a message.", func(g g) uint64 { return g.Posted }},
		{"open_sends", Matching, Level, "Sends that are not complete.", func(g g) uint64 { return g.OpenSends }},
		{"unexpected_bytes", Budget, Level, "Bytes of the budget that hold unexpected data.", func(g g) uint64 { return uint64(g.Budget.Held) }},
		{"unexpected_bytes_peak", Budget, Generic, "The most of them since MPI started.", func(g g) uint64 { return uint64(g.Budget.Peak) }},
		{"budget_bytes", Budget, Size, "The budget: unexpected_limit, unless it has had to grow.", func(g g) uint64 { return uint64(g.Budget.Limit) }},
		{"budget_granted_bytes", Budget, Level, "Bytes of the budget that are given out as credit, or used to buffer rendezvous messages.", func(g g) uint64 { return uint64(g.Budget.Granted) }},
		{"starved_sends", Budget, Level, "Sends of up to 64 KiB that wait only for room at their receiver.", func(g g) uint64 { return g.StarvedSends }},
		{"peers", Transport, Level, "Processes that this one has a link to.", func(g g) uint64 { return g.Peers }},
		{"open_transfers", Transport, Level, "Rendezvous messages that are being sent or received.", func(g g) uint64 { return g.Rendezvous }},
		{"sm_eager_bytes_sent", Transport, Aggregate, "Bytes sent eagerly through shared memory, with 192 for each message.", func(g g) uint64 { return g.Shared.Eager }},
		{"sm_offered_bytes_sent", Transport, Aggregate, "Bytes of rendezvous messages sent within the host.", func(g g) uint64 { return g.Shared.RendezvousSent }},
		{"sm_offered_bytes_received", Transport, Aggregate, "Bytes of rendezvous messages asked for within the host.", func(g g) uint64 { return g.Shared.RendezvousReceived }},
		{"net_eager_bytes_sent", Transport, Aggregate, "Bytes sent eagerly over the network, with 192 for each message.", func(g g) uint64 { return g.Network.Eager }},
		{"net_offered_bytes_sent", Transport, Aggregate, "Bytes of rendezvous messages sent over the network.", func(g g) uint64 { return g.Network.RendezvousSent }},
		{"net_offered_bytes_received", Transport, Aggregate, "Bytes of rendezvous messages asked for over the network.", func(g g) uint64 { return g.Network.RendezvousReceived }},
	}
}

// A Meter reads the variables across the engines that a process has, one after another.
// Its caller provides the locking.
type Meter struct {
	gauges func() p2p.Gauges // nil while there is no engine
	past   []p2p.Gauges
}

// Attach starts to read an engine.
func (m *Meter) Attach(gauges func() p2p.Gauges) { m.gauges = gauges }

// Detach keeps the totals of the engine, which is about to go.
func (m *Meter) Detach() { m.past, m.gauges = append(m.past, m.gauges()), nil }

func (m *Meter) read(v Variable) (value uint64) {
	if m.gauges != nil {
		value = v.Read(new(m.gauges()))
	}
	for i := 0; i < len(m.past) && v.Class.Accumulates(); i++ {
		value += v.Read(&m.past[i])
	}
	return value
}

// A Tally is one tool's view of a variable. One that accumulates begins stopped, at zero.
type Tally struct {
	Variable
	meter       *Meter
	running     bool
	value, mark uint64 // its value when the meter stood at mark
}

// NewTally returns a view of v.
func (m *Meter) NewTally(v Variable) *Tally {
	return &Tally{Variable: v, meter: m, running: !v.Class.Accumulates()}
}

// Value returns the tally's value.
func (t *Tally) Value() uint64 {
	if now := t.meter.read(t.Variable); t.running {
		t.value, t.mark = t.value+now-t.mark, now
	} else {
		t.mark = now
	}
	return t.value
}

// Run starts or stops the tally.
func (t *Tally) Run(running bool) {
	t.Value()
	t.running = running
}

// Swap sets the value, and returns the one before. Nothing is lost between the two.
func (t *Tally) Swap(value uint64) uint64 {
	before := t.Value()
	t.value = value
	return before
}
