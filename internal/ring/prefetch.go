package ring

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
)

// A short message's time is mostly cache misses: the writer takes the record's lines from the reader,
// who then fetches them back. A processor overlaps misses only if they come within a few hundred
// instructions of each other, so a Pair starts the likely ones early, by the sizes of the last records.
// A wrong guess costs a miss that nobody waits for.

// Wrote is called after Publish. In a run of records it takes the lines of a later one, beyond
// those that the reader is about to poll.
func (p *Pair) Wrote(span uint64) {
	if p.wroteSince == 0 {
		p.lastRun, p.runStart = p.In.Read-p.runStart, p.In.Read
	} else if span < LongPayload {
		cpu.PrefetchToWrite(p.Out.at(p.Out.Written+max(2*span, 4*Line)), span)
	}
	p.wroteSince, p.lastSpan = p.wroteSince+span, span
}

// Seen is called as soon as a record is ready. If that is likely to begin an answer, it fetches the rest of that.
func (p *Pair) Seen() {
	if p.wroteSince != 0 && p.lastRun > Line {
		cpu.PrefetchToRead(unsafe.Add(p.In.Next(), Line), min(p.lastRun, LongPayload)-Line)
	}
}

// Drained is called after reading. If this end has written since it last read, it is likely to write as much
// again. For short records it takes the lines now: any sooner, and the peer's polling would have the first
// back before it is written. For a long one it fetches the line that Begin looks at.
func (p *Pair) Drained() {
	switch w := &p.Out; {
	case p.wroteSince == 0:
	case p.lastSpan >= LongPayload:
		cpu.PrefetchToRead(w.at(w.Written+p.lastSpan), Line)
	default:
		cpu.PrefetchToWrite(w.Next(), min(p.wroteSince, LongPayload))
	}
	p.wroteSince = 0
}
