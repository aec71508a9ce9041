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
	switch {
	case p.Count > 64 && p.Stride <= 64 && p.Stride&(p.Stride-1) == 0:
		c.addPeriodic(p)
	case p.Stride%64 == 0:
		c.mark(p, ^uint64(0))
	default:
		for i := range p.Count {
			c.mark(datatype.Pattern{Offset: p.Offset + i*p.Stride, Size: p.Size, Count: 1}, ^uint64(0))
		}
	}
}

// addPeriodic is add for runs that make the same bits in every word.
func (c *coverage) addPeriodic(p datatype.Pattern) {
	var mask uint64
	for at := 0; at < 64; at += p.Stride {
		mask |= bits.RotateLeft64(1<<p.Size-1, p.Offset+at)
	}
	c.mark(datatype.Pattern{Offset: p.Offset, Size: p.End() - p.Offset, Count: 1}, mask)
}

// mark sets those bits of p's runs that mask has. The runs are a whole number of words apart.
func (c *coverage) mark(p datatype.Pattern, mask uint64) {
	end := p.Offset + p.Size
	first, later := p.Offset>>6, (end-1)>>6-p.Offset>>6
	head, tail := mask&(^uint64(0)<<(p.Offset&63)), mask&(^uint64(0)>>(-end&63))
	words, step := c.words, p.Stride>>6
	if later == 0 {
		for n, both := p.Count, head&tail; n > 0; n, first = n-1, first+step {
			words[first] |= both
		}
		return
	}
	for n := p.Count; n > 0; n, first = n-1, first+step {
		words[first] |= head
		setBits(words[first+1:first+later], mask)
		words[first+later] |= tail
	}
}

func setBits(words []uint64, mask uint64) {
	for ; len(words) >= 4; words = words[4:] {
		words[0], words[1], words[2], words[3] = words[0]|mask, words[1]|mask, words[2]|mask, words[3]|mask
	}
	for i := range words {
		words[i] |= mask
	}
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
