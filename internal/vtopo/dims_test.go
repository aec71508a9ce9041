package vtopo

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/mpierr"
)

func fill(t *testing.T, ranks int, dims []int) {
	t.Helper()
	if err := DimsCreate(ranks, dims); err != nil {
		t.Fatal(err)
	}
}

func expectDims(t *testing.T, got, want []int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the sizes are %v, want %v", got, want)
	}
}

func refused(t *testing.T, err error, class mpierr.Class, mention string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got error %q, want an %s that mentions %q", err, class.Name(), mention)
	}
}

// evenestFactors tries every descending list of k factors.
func evenestFactors(n, k int) (best []int) {
	merit := func(factors []int) []int {
		return append([]int{factors[k-1] - factors[0]}, slices.Sorted(slices.Values(factors))...)
	}
	var try func(chosen []int, rest, most int)
	try = func(chosen []int, rest, most int) {
		if len(chosen) == k {
			if rest == 1 && (best == nil || slices.Compare(merit(chosen), merit(best)) > 0) {
				best = slices.Clone(chosen)
			}
			return
		}
		for d := 1; d <= min(rest, most); d++ {
			if rest%d == 0 {
				try(append(chosen, d), rest/d, d)
			}
		}
	}
	try(nil, n, n)
	return best
}

func TestDimsAreTheEvenest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := 1; i <= 900; i++ {
		n := i
		if i > 800 {
			for n = 1; n < 3000; {
				n *= 2 + random.IntN(10)
			}
		}
		for k := 1; k <= 6; k++ {
			dims := make([]int, k)
			fill(t, n, dims)
			expectDims(t, dims, evenestFactors(n, k))
		}
	}
	// A prime, twice one, and the number with the most divisors.
	for _, n := range []int{math.MaxInt32, 2 * 1073741789, 2095133040, 1 << 30} {
		for _, k := range []int{2, 3, 5, 7, 9, 12, 16, 40, 10000} {
			dims, product := make([]int, k), 1
			fill(t, n, dims)
			for _, d := range dims {
				product *= d
			}
			if product != n {
				t.Errorf("%v have the product %d, want %d", dims, product, n)
			}
		}
	}
	dims := []int{0, 3, 0}
	fill(t, 216, dims)
	expectDims(t, dims, []int{9, 3, 8})
	dims = make([]int, 3)
	fill(t, 5040, dims)
	expectDims(t, dims, []int{21, 16, 15}) // ties with 20, 18 and 14
	dims = make([]int, 5)
	fill(t, 98784, dims)
	expectDims(t, dims, []int{14, 14, 9, 8, 7}) // ties with 14, 12, 12, 7 and 7
	fill(t, 1, nil)
	refused(t, DimsCreate(7, []int{0, 3}), mpierr.Dims, "no grid")
	refused(t, DimsCreate(6, []int{3, 1}), mpierr.Dims, "no grid")
	refused(t, DimsCreate(6, []int{0, -2}), mpierr.Dims, "negative")
	refused(t, DimsCreate(0, []int{0}), mpierr.Arg, "0, is not")
}
