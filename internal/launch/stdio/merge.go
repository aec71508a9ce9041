package stdio

import (
	"bytes"
	"time"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// How long output waits behind another port's unfinished line.
const (
	linePatience     = time.Second
	fragmentPatience = 5 * time.Second // ranks that all print "working..." will probably finish their lines
)

// longWrite is a piece of a line that shows its writer to be in full flow, and not prompting.
const longWrite = 1024

// A merger joins many ports into one file, so that no line holds bytes of two.
//
// Output is written as it comes, so a prompt shows at once and a line may be of any length.
// The port that leaves a line unfinished has the floor, and the others are held until it
// finishes. Held bytes are not yet Taken, so credit bounds them. Since the port with the
// floor may be waiting for one that is held, patience runs out, and its line is broken.
type merger struct {
	write func(from control.Port, data []byte)
	now   func() time.Time
	grace time.Duration // added to its patience

	last    control.Port // wrote the last byte
	midLine bool         // and that was no newline
	floor   bool         // and others wait for it; when false, nothing is held

	held    []*backlog // in order of arrival
	byPort  map[control.Port]*backlog
	expires time.Time             // when patience runs out; zero while nothing is held
	broken  map[control.Port]bool // nobody waits for the rest of a line that is already broken
}

type backlog struct {
	port  control.Port
	data  []byte
	ended bool
}

// own is the port of mpirun's own words.
func own() control.Port { return control.Port{Rank: -1, Stream: control.Stderr} }

func newMerger(write func(control.Port, []byte), now func() time.Time) *merger {
	return &merger{write: write, now: now, byPort: make(map[control.Port]*backlog), broken: make(map[control.Port]bool)}
}

// add takes a port's next bytes, or none at its end.
func (m *merger) add(port control.Port, data []byte) {
	switch {
	case m.floor && port != m.last:
		m.hold(port, data)
	case len(data) == 0:
		m.release()
	case len(m.held) == 0:
		m.emit(port, data)
	default:
		m.continueLine(port, data)
	}
}

// continueLine takes bytes from the port that others are waiting for.
func (m *merger) continueLine(port control.Port, data []byte) {
	lines, rest := splitLines(data)
	if len(lines) == 0 {
		m.emit(port, rest)
		if len(rest) >= longWrite {
			m.expires = m.now().Add(fragmentPatience + m.grace)
		}
		return
	}
	m.emit(port, lines)
	if len(rest) > 0 {
		m.hold(port, rest)
	}
	m.release()
}

func (m *merger) hold(port control.Port, data []byte) {
	b := m.byPort[port]
	if b == nil {
		if len(data) == 0 {
			return
		}
		b = &backlog{port: port}
		m.byPort[port], m.held = b, append(m.held, b)
	}
	b.data, b.ended = append(b.data, data...), len(data) == 0
	patience := fragmentPatience
	if b.ended || bytes.IndexByte(data, '\n') >= 0 {
		patience = linePatience
	}
	if limit := m.now().Add(patience + m.grace); m.expires.IsZero() || limit.Before(m.expires) {
		m.expires = limit
	}
}

// release writes all the whole lines that are held, and gives the floor to the port that has
// waited longest with part of one.
func (m *merger) release() {
	var unfinished []*backlog
	for _, b := range m.held {
		lines, rest := splitLines(b.data)
		if b.ended {
			lines, rest = b.data, nil
		}
		if len(lines) > 0 {
			m.emit(b.port, lines)
		}
		if b.data = rest; len(rest) > 0 {
			unfinished = append(unfinished, b)
		}
	}
	clear(m.byPort)
	m.held, m.floor, m.expires = nil, false, time.Time{}
	for _, b := range unfinished {
		m.add(b.port, b.data)
	}
}

func (m *merger) deadline() time.Time { return m.expires }

// expire breaks the unfinished line if others have waited long enough.
func (m *merger) expire(moment time.Time) {
	if !m.expires.IsZero() && !moment.Before(m.expires) {
		m.broken[m.last] = true
		m.release()
	}
}

// flush writes all that is held.
func (m *merger) flush() {
	for _, b := range m.held {
		b.ended = true
	}
	m.release()
}

func (m *merger) emit(port control.Port, data []byte) {
	if m.midLine && m.last != port {
		m.write(own(), []byte{'\n'})
	}
	m.write(port, data)
	if m.broken[port] && bytes.IndexByte(data, '\n') >= 0 {
		delete(m.broken, port)
	}
	m.last, m.midLine = port, data[len(data)-1] != '\n'
	m.floor = m.midLine && !m.broken[port]
}

func splitLines(data []byte) (lines, rest []byte) {
	end := bytes.LastIndexByte(data, '\n') + 1
	return data[:end], data[end:]
}
