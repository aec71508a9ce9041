package stdio

import "github.com/highball-mpi/highball/internal/launch/control"

// A Relay passes on the output of another console, in whole lines and with no prefix. A write waits
// for the file, so a slow reader holds the other console up.
type Relay struct {
	outlet *outlet
	held   []byte // the start of a line
}

// Relay returns a relay to one of the console's files.
func (c *Console) Relay(stream control.Stream) *Relay { return &Relay{outlet: c.outlets[stream]} }

func (r *Relay) Write(data []byte) (int, error) {
	const longestLine = 1 << 20
	lines, rest := splitLines(data)
	if r.held = append(r.held, lines...); len(lines) > 0 || len(r.held) > longestLine {
		r.Flush()
	}
	r.held = append(r.held, rest...)
	return len(data), nil
}

// Flush passes on what is held, whole or not.
func (r *Relay) Flush() {
	if data := r.held; len(data) > 0 {
		done := make(chan struct{})
		r.outlet.steps.Put(func() {
			r.outlet.add(own(), data)
			close(done)
		})
		r.held = nil
		<-done
	}
}
