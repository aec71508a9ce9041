package vtopo

import (
	"math"
	"slices"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// DimsCreate fills the zeros of dims, in descending order, so that the grid has exactly so many
// ranks. The largest and the smallest of them differ by as little as they can. Of several such
// answers it takes the one whose smallest size is greatest, then its next smallest, and so on,
// as MPICH does.
func DimsCreate(ranks int, dims []int) error {
	if ranks < 1 || ranks > math.MaxInt32 {
		return mpierr.New(mpierr.Arg, "the number of ranks, %d, is not between 1 and %d", ranks, math.MaxInt32)
	}
	rest, free := ranks, 0
	for dim, length := range dims {
		switch {
		case length < 0:
			return mpierr.New(mpierr.Dims, "dimension %d has the size %d, which is negative", dim, length)
		case length == 0:
			free++
		case rest%length != 0:
			return errNoGrid(ranks, dims)
		default:
			rest /= length
		}
	}
	if free == 0 && rest != 1 {
		return errNoGrid(ranks, dims)
	}
	var room [mostPrimes]int
	sizes := evenFactors(appendPrimes(room[:0], rest), rest, free)
	for dim := range dims {
		if dims[dim] == 0 {
			if dims[dim] = 1; len(sizes) > 0 {
				dims[dim], sizes = sizes[len(sizes)-1], sizes[:len(sizes)-1]
			}
		}
	}
	return nil
}

func errNoGrid(ranks int, dims []int) error {
	return mpierr.New(mpierr.Dims, "no grid with the sizes %v has %d ranks", slices.Clone(dims), ranks)
}

// mostPrimes is more than any number of ranks has.
const mostPrimes = 31

// appendPrimes appends the prime factors of n in ascending order, with repeats.
func appendPrimes(primes []int, n int) []int {
	for d := 2; d*d <= n; d++ {
		for ; n%d == 0; n /= d {
			primes = append(primes, d)
		}
	}
	if n > 1 {
		primes = append(primes, n)
	}
	return primes
}

// evenFactors returns the evenest k factors of n in ascending order, leaving out any ones.
// They take the place of its primes.
func evenFactors(primes []int, n, k int) []int {
	if k >= len(primes) {
		return primes
	}
	var factors, best [mostPrimes]int
	b := balancer{appendDivisors(make([]int, 0, 64), n), primes, factors[:k], best[:k], math.MaxInt32}
	b.search(n, k-1)
	return primes[:copy(primes, b.best)]
}

// A balancer finds the evenest factors of a number by branch and bound. Dealing out its primes
// would not do: that makes 12 × 6 of 72, and not 9 × 8.
type balancer struct {
	divisors      []int // above 1, ascending; there are fewer than 1600
	primes        []int // ascending, with repeats
	factors, best []int // ascending
	spread        int   // of best
}

// search tries the ways to make rest of the factors up to last, given those after it.
func (b *balancer) search(rest, last int) {
	f, top := b.factors, len(b.factors)-1
	if last == 0 {
		if f[0] = rest; rest < 2 || top > 0 && rest > f[1] {
			return
		}
		if spread := f[top] - f[0]; spread < b.spread || spread == b.spread && slices.Compare(f, b.best) > 0 {
			copy(b.best, f)
			b.spread = spread
		}
		return
	}
	largestPrime := 0
	for _, p := range slices.Backward(b.primes) {
		if rest%p == 0 {
			largestPrime = p
			break
		}
	}
	first, _ := slices.BinarySearch(b.divisors, largestPrime)
	for _, d := range b.divisors[first:] {
		if d > rest || last < top && d > f[last+1] {
			return
		}
		if !powerExceeds(d, last+1, rest-1) || rest%d != 0 {
			continue // d must be the largest of those that are left
		}
		f[last] = d
		// To do as well, every other factor must reach floor. A larger d only makes that harder.
		if floor := max(2, f[top]-b.spread); powerExceeds(floor, last, rest/d) {
			return
		}
		b.search(rest/d, last-1)
	}
}

// powerExceeds reports whether base to the power of exponent is above limit.
func powerExceeds(base, exponent, limit int) bool {
	power := 1
	for ; exponent > 0 && power <= limit; exponent-- {
		power *= base
	}
	return power > limit
}

// appendDivisors appends those above 1 to an empty slice, in ascending order.
func appendDivisors(divisors []int, n int) []int {
	for d := 2; d*d <= n; d++ {
		if n%d == 0 {
			divisors = append(divisors, d)
		}
	}
	for _, d := range slices.Backward(divisors) {
		if d*d < n {
			divisors = append(divisors, n/d)
		}
	}
	return append(divisors, n)
}
