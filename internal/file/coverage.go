package file

import (
	"math/bits"

	"github.com/highball-mpi/highball/internal/datatype"
)

// A coverage records which bytes of a stripe have been given, with a bit for each. Counting them
// would not do: ranks may overlap, and leave a hole of the same size.
type coverage struct {
	words     []uint64
	low, high int // only these bytes can be given
}

func (c *coverage) reset(low, high int) {
	c.words, c.low, c.high = resized(c.words, (high+63)/64), low, high
	clear(c.words[low/64:])
}

func (c *coverage) add(p datatype.Pattern) {
	if p.Count > 64 && p.Stride <= 64 && p.Stride&(p.Stride-1) == 0 {
		c.addPeriodic(p)
		return
	}
	for i := range p.Count {
		start := p.Offset + i*p.Stride
		c.mark(start, start+p.Size, ^uint64(0))
	}
}

// addPeriodic is add for runs that make the same bits in every word.
func (c *coverage) addPeriodic(p datatype.Pattern) {
	var mask uint64
	for at := 0; at < 64; at += p.Stride {
		mask |= bits.RotateLeft64(1<<p.Size-1, p.Offset+at)
	}
	c.mark(p.Offset, p.End(), mask)
}

// mark sets those bits from start to end that mask has.
func (c *coverage) mark(start, end int, mask uint64) {
	first, last := start>>6, (end-1)>>6
	head, tail := mask&(^uint64(0)<<(start&63)), mask&(^uint64(0)>>(-end&63))
	if first == last {
		c.words[first] |= head & tail
		return
	}
	c.words[first] |= head
	between := c.words[first+1 : last]
	for ; len(between) >= 4; between = between[4:] {
		between[0], between[1], between[2], between[3] = between[0]|mask, between[1]|mask, between[2]|mask, between[3]|mask
	}
	for i := range between {
		between[i] |= mask
	}
	c.words[last] |= tail
}

// runs yields the start and the end of each run of given bytes.
func (c *coverage) runs(yield func(start, end int) bool) {
	for start := c.next(c.low, 0); start < c.high; {
		end := c.next(start, ^uint64(0))
		if !yield(start, end) {
			return
		}
		start = c.next(end, 0)
	}
}

// next returns the first byte, from one on, whose bit differs from skip's.
func (c *coverage) next(from int, skip uint64) int {
	for ; from < c.high; from = from&^63 + 64 {
		if word := (c.words[from>>6] ^ skip) >> (from & 63); word != 0 {
			return min(from+bits.TrailingZeros64(word), c.high)
		}
		// Most stripes are given whole, so long stretches are alike.
		for later := c.words[from>>6+1:]; len(later) >= 4 && (later[0]^skip)|(later[1]^skip)|(later[2]^skip)|(later[3]^skip) == 0; later = later[4:] {
			from += 4 * 64
		}
	}
	return c.high
}
