package stdio

import (
	"time"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/mailbox"
)

// A joiner makes one file of many ports: a merger, or a lineKeeper in front of one.
type joiner interface {
	add(port control.Port, data []byte) // no data is the port's end
	deadline() time.Time                // when to call expire; zero for never
	expire(moment time.Time)
	flush()
}

// An outlet is the goroutine that writes one file. Only its steps may use the joiner.
type outlet struct {
	joiner
	fd    int
	steps *mailbox.Mailbox[func()]
}

func (o *outlet) run() {
	for {
		var expiry <-chan time.Time
		if deadline := o.deadline(); !deadline.IsZero() {
			expiry = time.After(time.Until(deadline))
		}
		select {
		case <-o.steps.Ready():
		case <-expiry:
		}
		// A line is judged by what had arrived at this moment, however long the writes then take.
		moment := time.Now()
		for _, step := range o.steps.Take() {
			step()
		}
		o.expire(moment)
	}
}
