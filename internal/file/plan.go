package file

import (
	"cmp"
	"slices"
)

// A summary is what each rank tells the others about its part in a collective access.
type summary struct {
	low, high   int // of its offsets; equal if it has none
	bytes, runs int
	alone       bool // its offsets do not ascend, or it needs a lock over all of them

	// Its hints. Rank 0's count.
	stripe, aggregators int
	buffering           buffering
}

func (s summary) touches(low, high int) bool { return max(s.low, low) < min(s.high, high) }

func (a *access) summary() summary {
	c := summary{alone: a.atomic, stripe: a.hints.stripe(), aggregators: a.hints.aggregators, buffering: a.hints.read}
	if a.write {
		c.buffering = a.hints.write
	}
	if a.size > 0 {
		c.low, c.high = a.view.hull(a.position, a.size)
		c.bytes, c.runs = a.size, a.view.runsIn(a.size)
		c.alone = c.alone || !a.view.ascendsOver(a.position, a.size)
	}
	return c
}

// A plan deals the file's stripes to aggregators, in turn. It is the same on all ranks.
type plan struct {
	summaries           []summary
	low, high           int
	stripe, aggregators int
}

const (
	// longRun is the length from which a run is worth a system call of its own.
	longRun = 32 << 10
	// runsPerMessage is about how many system calls cost as much as asking a rank for its share of a stripe.
	runsPerMessage = 4
)

// newPlan reports false if each rank should move its own data.
func newPlan(summaries []summary) (plan, bool) {
	p := plan{summaries: summaries, stripe: summaries[0].stripe, aggregators: summaries[0].aggregators}
	active := slices.DeleteFunc(slices.Clone(summaries), func(s summary) bool { return s.bytes == 0 })
	if len(active) < 2 || summaries[0].buffering == never || slices.ContainsFunc(active, func(s summary) bool { return s.alone }) {
		return p, false
	}
	slices.SortFunc(active, func(a, b summary) int { return cmp.Compare(a.low, b.low) })
	p.low = active[0].low
	var interleaved bool
	var bytes, runs, messages float64 // which cannot overflow
	for _, c := range active {
		interleaved = interleaved || c.low < p.high
		p.high = max(p.high, c.high)
		bytes, runs, messages = bytes+float64(c.bytes), runs+float64(c.runs), messages+float64((c.high-c.low)/p.stripe)
	}
	// Rounds pass over the holes too, which is a loss if most of them find nothing.
	hull := float64(p.high - p.low)
	sparse := hull > 8*bytes && max(messages, hull/float64(p.stripe))*runsPerMessage > runs
	return p, interleaved && !sparse && (bytes < runs*longRun || summaries[0].buffering == always)
}

// aggregator returns the rank that has the stripe at an offset. They are spread evenly, and so over hosts.
func (p *plan) aggregator(offset int) int {
	return offset / p.stripe % p.aggregators * len(p.summaries) / p.aggregators
}
