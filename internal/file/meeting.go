package file

import (
	"cmp"
	"errors"
	"syscall"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A meeting is one collective call on a file. A rank that has failed still takes every step of
// it, and the steps spread its error, so that nobody is left waiting.
type meeting struct {
	*comm.Errand
	file *File
	kind coll.Kind
}

// meet begins a blocking call.
func (f *File) meet(kind coll.Kind) meeting {
	f.collectives.Drain()
	return meeting{f.comm.Errand(), f, kind}
}

// meetAtRest is meet for a call that no access may overlap.
func (f *File) meetAtRest(kind coll.Kind) meeting {
	f.independents.Drain()
	return f.meet(kind)
}

func (m meeting) leads() bool { return m.file.comm.Rank() == 0 }

// gather returns every rank's value, which holds no pointer.
func gather[T any](m meeting, mine T) ([]T, error) {
	c := m.file.comm
	all := make([]T, c.Size())
	all[c.Rank()] = mine
	block := datatype.At(unsafe.Pointer(&all[0]), int(unsafe.Sizeof(mine)), datatype.Byte)
	return all, m.Serve(&coll.Call{Kind: coll.Allgather, For: m.kind, InPlace: true, Receive: block})
}

// A ballot is one rank's outcome so far, and some numbers.
type ballot struct {
	class, errno int32
	values       [3]int
}

// vote returns all ballots, and an error if any rank has one: this rank's own, by preference.
func (m meeting) vote(err error, values ...int) ([]ballot, error) {
	errno, _ := errors.AsType[syscall.Errno](err)
	mine := ballot{class: int32(mpierr.ClassOf(err)), errno: int32(errno)}
	copy(mine.values[:], values)
	ballots, lost := gather(m, mine)
	if err := cmp.Or(err, lost); err != nil {
		return nil, err
	}
	for rank, b := range ballots {
		if class := mpierr.Class(b.class); class != mpierr.Success {
			var cause error = class
			if b.errno != 0 {
				cause = syscall.Errno(b.errno)
			}
			return nil, mpierr.New(class, "the call failed for file %q on its rank %d: %w", m.file.name, rank, cause)
		}
	}
	return ballots, nil
}

// agree fails on all ranks if it does on one.
func (m meeting) agree(err error) error {
	_, err = m.vote(err)
	return err
}

// agreeOn also fails unless all ranks give the same values, which are the named argument.
func (m meeting) agreeOn(err error, what string, values ...int) error {
	ballots, err := m.vote(err, values...)
	for rank, b := range ballots {
		if b.values != ballots[0].values {
			return mpierr.New(mpierr.NotSame, "ranks 0 and %d of file %q differ in the %s, which must be the same on all", rank, m.file.name, what)
		}
	}
	return err
}

// announce is agree, and returns rank 0's value.
func (m meeting) announce(err error, value int) (int, error) {
	ballots, err := m.vote(err, value)
	if err != nil {
		return 0, err
	}
	return ballots[0].values[0], nil
}

// lead has rank 0 do something for all.
func (m meeting) lead(do func() error) error {
	if m.leads() {
		return m.agree(do())
	}
	return m.agree(nil)
}
