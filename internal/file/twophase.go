package file

import (
	"cmp"
	"slices"
	"sync"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// An exchange is a two-phase access. It goes through the file in rounds of one stripe for each
// aggregator. In a round, a rank first starts all its transfers, then serves its own stripe, and
// only then waits; so nobody waits for a transfer that has not been started.
//
// To each aggregator whose stripe overlaps its range, a rank sends the number of its patterns there,
// the patterns, and for a write their data. For a read the data comes back, short at the end of the file.
type exchange struct {
	*access
	*workspace
	collective collective
	plan       plan
	rank       int

	moved     int
	ended     bool // this rank moves no more data: it has failed, or has met the end of the file
	transfers []*p2p.Request
	err       error // the first; the rank carries on for the others' sake
}

// A share is this rank's part of one stripe in the current round.
type share struct {
	low      int
	size     int
	count    [1]int
	patterns []datatype.Pattern // from low
	data     []byte
	answer   *p2p.Request // the receive of its data, in a read
	got      int          // the bytes that it brought
}

// A workspace is the memory of an exchange, whose size follows from the stripe's.
type workspace struct {
	shares   []share
	stripe   []byte
	covered  coverage
	packed   []byte // another rank's data
	patterns []datatype.Pattern
}

// workspaces keeps a file's workspace between calls, for as long as the collector allows.
type workspaces struct{ sync.Pool }

func (w *workspaces) take() *workspace {
	if space, ok := w.Get().(*workspace); ok {
		return space
	}
	return new(workspace)
}

// Two ranks may each be the other's aggregator, so the two directions need a tag each.
const (
	requestTag = iota
	answerTag
)

// collectively moves this rank's data with the others' help, if that pays.
func (a *access) collectively(call collective) error {
	summaries, err := gather(call, a.summary())
	if err != nil {
		return err
	}
	p, pays := newPlan(summaries)
	if !pays {
		return a.independently()
	}
	x := exchange{access: a, workspace: a.file.workspaces.take(), collective: call, plan: p, rank: a.file.comm.Rank()}
	x.shares = resized(x.shares, p.aggregators)
	round := p.stripe * p.aggregators
	for low := p.low - p.low%p.stripe; low < p.high; low += round {
		x.round(low)
	}
	for i := range x.shares {
		x.shares[i].data = nil // it may be the program's
	}
	a.file.workspaces.Put(x.workspace)
	// This also keeps a writer from returning before its data is in the file.
	if err = call.agree(x.err); err != nil {
		a.done = 0
	}
	return err
}

func (x *exchange) note(err error) { x.err = cmp.Or(x.err, err) }

func (x *exchange) round(low int) {
	x.divide(low)
	var own *share
	for i := range x.shares {
		s := &x.shares[i]
		switch aggregator := x.plan.aggregator(s.low); {
		case aggregator == x.rank:
			own = s
		case x.plan.summaries[x.rank].touches(s.low, s.low+x.plan.stripe):
			x.request(s, aggregator)
		}
	}
	if own != nil && own.low < x.plan.high {
		if x.write {
			x.collect(own)
		} else {
			x.distribute(own)
		}
	}
	for _, t := range x.transfers {
		x.wait(t)
	}
	x.transfers = x.transfers[:0]
	if !x.write {
		x.takeAnswers()
	}
}

// divide works out this rank's shares of the round that begins at an offset.
func (x *exchange) divide(low int) {
	total := 0
	for i := range x.shares {
		s := &x.shares[i]
		*s = share{low: low + i*x.plan.stripe, patterns: s.patterns[:0]}
		if left := x.size - x.moved - total; left > 0 && !x.ended {
			s.size = x.view.before(x.position+x.moved+total, min(left, x.plan.stripe), s.low+x.plan.stripe)
			total += s.size
		}
	}
	if total == 0 {
		return
	}
	var data []byte
	var err error
	if !x.write {
		data = x.room(total)
	} else if data, err = x.take(total); err != nil {
		x.note(x.named(err))
		x.ended = true
		x.divide(low)
		return
	}
	for i := range x.shares {
		s := &x.shares[i]
		x.view.visit(x.position+x.moved, s.size, func(p datatype.Pattern) bool {
			p.Offset -= s.low
			s.patterns = append(s.patterns, p)
			return true
		})
		s.count[0], s.data, data = len(s.patterns), data[:s.size], data[s.size:]
		x.moved += s.size
	}
}

// request starts the transfers of a share.
func (x *exchange) request(s *share, aggregator int) {
	call := x.collective
	x.transfers = append(x.transfers, call.Send(datatype.BytesOf(s.count[:]), aggregator, requestTag))
	if s.size == 0 {
		return
	}
	x.transfers = append(x.transfers, call.Send(datatype.BytesOf(s.patterns), aggregator, requestTag))
	if x.write {
		x.transfers = append(x.transfers, call.Send(datatype.Bytes(s.data), aggregator, requestTag))
	} else {
		s.answer = call.Receive(datatype.Bytes(s.data), aggregator, answerTag)
	}
}

func (x *exchange) wait(t *p2p.Request) int {
	n, err := x.collective.Wait(t)
	x.note(err)
	return n
}

// requesters yields each other rank that has runs in the stripe at an offset, with their patterns.
// Each aggregator starts after itself, so that they do not all want the same rank at once.
func (x *exchange) requesters(low int) func(func(int, []datatype.Pattern) bool) {
	return func(yield func(int, []datatype.Pattern) bool) {
		count := make([]int, 1)
		for i := 1; i < len(x.plan.summaries); i++ {
			rank := (x.rank + i) % len(x.plan.summaries)
			if !x.plan.summaries[rank].touches(low, low+x.plan.stripe) {
				continue
			}
			if x.wait(x.collective.Receive(datatype.BytesOf(count), rank, requestTag)); count[0] == 0 {
				continue
			}
			x.patterns = resized(x.patterns, count[0])
			x.wait(x.collective.Receive(datatype.BytesOf(x.patterns), rank, requestTag))
			if !yield(rank, x.patterns) {
				return
			}
		}
	}
}

// collect gathers a stripe, and writes those parts of it that some rank gave.
func (x *exchange) collect(own *share) {
	low, high := max(x.plan.low-own.low, 0), min(x.plan.high-own.low, x.plan.stripe)
	x.stripe = resized(x.stripe, high)
	x.covered.reset(low, high)
	scatter := func(patterns []datatype.Pattern, data []byte) {
		for _, p := range patterns {
			p.Scatter(x.stripe, data)
			x.covered.add(p)
			data = data[p.Bytes():]
		}
	}
	for rank, patterns := range x.requesters(own.low) {
		x.packed = resized(x.packed, bytesIn(patterns))
		x.wait(x.collective.Receive(datatype.Bytes(x.packed), rank, requestTag))
		scatter(patterns, x.packed)
	}
	scatter(own.patterns, own.data)
	disk := &x.file.disk
	x.note(disk.guard(false, true, own.low+low, own.low+high, func() error {
		for start, end := range x.covered.runs {
			if _, err := disk.write(x.stripe[start:end], own.low+start); err != nil {
				return err
			}
		}
		return nil
	}))
}

// distribute reads a stripe, if any rank wants some of it, and gives each its runs.
func (x *exchange) distribute(own *share) {
	read := sync.OnceValue(func() []byte {
		low, high := max(x.plan.low-own.low, 0), min(x.plan.high-own.low, x.plan.stripe)
		x.stripe = resized(x.stripe, high)
		got, disk := 0, &x.file.disk
		x.note(disk.guard(false, false, own.low+low, own.low+high, func() (err error) {
			got, err = disk.read(x.stripe[low:], own.low+low)
			return err
		}))
		return x.stripe[:low+got]
	})
	for rank, patterns := range x.requesters(own.low) {
		x.packed = resized(x.packed, bytesIn(patterns))
		x.wait(x.collective.Send(datatype.Bytes(x.packed[:pick(x.packed, read(), patterns)]), rank, answerTag))
	}
	if own.size > 0 {
		own.got = pick(own.data, read(), own.patterns)
	}
}

// pick packs the runs of a stripe as far as that reaches, and returns their bytes.
func pick(packed, stripe []byte, patterns []datatype.Pattern) (n int) {
	for _, p := range patterns {
		if p.End() <= len(stripe) {
			p.Gather(packed[n:], stripe)
			n += p.Bytes()
			continue
		}
		for i := 0; i < p.Count && p.Offset < len(stripe); i, p.Offset = i+1, p.Offset+p.Stride {
			n += copy(packed[n:][:p.Size], stripe[p.Offset:])
		}
		break
	}
	return n
}

// takeAnswers passes what a round has read to the stream, up to the first share that fell short.
func (x *exchange) takeAnswers() {
	total := 0
	for i := range x.shares {
		s := &x.shares[i]
		if s.answer != nil {
			s.got = x.wait(s.answer)
		}
		if !x.ended {
			total, x.ended = total+s.got, s.got < s.size
		}
	}
	if total == 0 {
		return
	}
	if err := x.fill(total); err != nil {
		x.note(x.named(err))
		x.ended = true
	}
}

func bytesIn(patterns []datatype.Pattern) (n int) {
	for _, p := range patterns {
		n += p.Bytes()
	}
	return n
}

// resized returns a slice of n elements with any values, in the same memory if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
