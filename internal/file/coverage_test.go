package file

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/datatype"
)

func TestCoverageHasJustTheBytesThatWereGiven(t *testing.T) {
	const size = 1 << 17
	var c coverage
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		low := r.IntN(200)
		c.reset(low, size)
		want, got := make([]bool, size), make([]bool, size)
		for range r.IntN(5) {
			p := datatype.Pattern{Offset: low + r.IntN(300), Stride: 1<<r.IntN(11) + r.IntN(4)/3, Count: 1 + r.IntN(100)}
			p.Size = 1 + r.IntN(p.Stride)
			c.add(p)
			for i := range p.Bytes() {
				want[p.Offset+i/p.Size*p.Stride+i%p.Size] = true
			}
		}
		for start, end := range c.runs {
			if start > 0 && got[start-1] {
				t.Fatalf("seed %d: the run at %d touches the one before", seed, start)
			}
			for i := start; i < end; i++ {
				got[i] = true
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: the runs differ from the bytes", seed)
		}
	}
}
