package p2p

import "time"

// LongArray is the length from which scanning an array of requests costs far more than a pass of progress.
const LongArray = 1024

// ProgressWhileBusy is for a call that has seen progress, and will now scan an array of requests. If that
// is long, it first makes progress for as long as there is traffic, up to a few times what the scan costs.
// A loop of such calls then takes time in proportion to its work, however little one pass does.
func (e *Engine) ProgressWhileBusy(requests int) {
	const perRequest, mostLooks = 16 * time.Nanosecond, 8
	if requests < LongArray {
		return
	}
	// A peer that is in the same loop is back from its own scan within this time.
	look := time.Duration(requests) * perRequest
	for end := e.transport.Now() + mostLooks*look; e.transport.Now() < end; {
		count := e.progressCount
		if e.waitAtMost(look, func() bool { return e.progressCount != count }); e.progressCount == count {
			return
		}
	}
}

// ProgressAmong is Progress, and then ProgressWhileBusy if there was any.
func (e *Engine) ProgressAmong(requests int) {
	count := e.progressCount
	if e.Progress(); requests >= LongArray && e.progressCount != count {
		e.ProgressWhileBusy(requests)
	}
}
