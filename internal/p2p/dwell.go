package p2p

import "time"

// LongArray is the number of requests from which a look at each of them costs far more than a turn.
const LongArray = 1024

// Dwell is for a call that has seen progress, and will now look at each of so many requests. If they
// are many, it makes turns for as long as there is traffic, up to a few times what that look costs.
// A loop of such calls then takes time in proportion to its work, however little one turn does.
func (e *Engine) Dwell(requests int) {
	const perRequest, mostLooks = 16 * time.Nanosecond, 8
	if requests < LongArray {
		return
	}
	// A peer that is in the same loop is back from its own look within this time.
	look := time.Duration(requests) * perRequest
	for end := e.transport.Now() + mostLooks*look; e.transport.Now() < end; {
		turns := e.turns
		if e.waitAtMost(look, func() bool { return e.turns != turns }); e.turns == turns {
			return
		}
	}
}

// ProgressAmong is Progress, and then Dwell if there was any.
func (e *Engine) ProgressAmong(requests int) {
	turns := e.turns
	if e.Progress(); e.turns != turns {
		e.Dwell(requests)
	}
}
