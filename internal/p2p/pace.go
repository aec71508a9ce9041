package p2p

import "time"

// Open sends are bounded by the requests that a program keeps, unless it frees them, or buffers
// without limit. Then nothing tells it that its receiver is falling behind, and both pile up records.
//
// So a sender with too many such sends to one peer waits for some to complete. It can't wait for
// good, as the peer may receive only after something that the sender has yet to do. A wait in which
// none completes raises the limit instead, and one that succeeds lowers it again.

// pacing is the account of the open sends to one peer that nobody will wait for.
type pacing struct {
	freed      int // their total weight
	freedSends int // their number
	raised     int // how far the limit on their weight is above leastFreed
}

const (
	// leastFreed sends hold about 7 MiB here, and 5 MiB at their receiver.
	leastFreed = 32 << 10

	// Past the limit, a sender whose peer receives nothing waits this long for each send, and for each unit of weight.
	sendPatience, weightPatience = 2 * time.Microsecond, time.Microsecond
)

// weight counts a KiB of a copy as much as a request, which bounds a peer's copies at 32 MiB.
func (r *Request) weight() int {
	if r.flags&copied != 0 {
		return 1 + r.buf.Size()/1024
	}
	return 1
}

// Free notes that nobody will wait for r or cancel it. It may make progress for a while.
func (e *Engine) Free(r *Request) { e.free(r, freed) }

// FreeCopy is Free for a send whose data the library has copied.
func (e *Engine) FreeCopy(r *Request) { e.free(r, freed|copied) }

func (e *Engine) free(r *Request, how flag) {
	r.flags &^= cancellable
	e.failIfOrphaned(r)
	switch p := r.peer; {
	case r.stage == compound && r.Task != nil && r.Task.OnFree != nil:
		r.Task.OnFree()
	case r.IsSend() && p != nil:
		r.flags |= how
		before := p.freed
		p.freedSends++
		if p.freed += r.weight(); before >= leastFreed+p.raised {
			e.pace(p)
		}
	}
}

func (e *Engine) pace(p *peer) {
	before := p.freed
	step := before / 4
	e.waitAtMost(time.Duration(p.freedSends/4)*sendPatience+time.Duration(step)*weightPatience, func() bool { return p.freed <= before-step })
	switch {
	case p.freed <= before-step:
		p.raised = max(before-step/2-leastFreed, 0)
	case p.freed < before:
		p.raised = before - leastFreed
	default:
		p.raised = before + step - leastFreed
	}
}
