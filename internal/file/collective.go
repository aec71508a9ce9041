package file

import (
	"cmp"
	"errors"
	"syscall"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file/iotask"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A collective is one collective call on a file. A rank that has failed still takes every step of
// it, and the steps spread its error, so that nobody is left waiting.
type collective struct {
	*iotask.Task
	file *File
	kind coll.Kind
}

// beginCollective begins a blocking call.
func (f *File) beginCollective(kind coll.Kind) collective {
	f.collectives.Drain()
	return collective{iotask.Inline(f.comm), f, kind}
}

// beginCollectiveAtRest is beginCollective for a call that no access may overlap.
func (f *File) beginCollectiveAtRest(kind coll.Kind) collective {
	f.independents.Drain()
	return f.beginCollective(kind)
}

func (call collective) leads() bool { return call.file.comm.Rank() == 0 }

// gather returns every rank's value, which holds no pointer.
func gather[T any](call collective, mine T) ([]T, error) {
	c := call.file.comm
	all := make([]T, c.Size())
	all[c.Rank()] = mine
	return all, call.Collective(&coll.Call{Kind: coll.Allgather, For: call.kind, InPlace: true, Receive: datatype.BytesOf(all[:1])})
}

// An outcome is one rank's error so far, if any, and some numbers.
type outcome struct {
	class, errno int32
	values       [3]int
}

// gatherOutcomes returns all outcomes, and an error if any rank has one: this rank's own, by preference.
func (call collective) gatherOutcomes(err error, values ...int) ([]outcome, error) {
	errno, _ := errors.AsType[syscall.Errno](err)
	mine := outcome{class: int32(mpierr.ClassOf(err)), errno: int32(errno)}
	copy(mine.values[:], values)
	outcomes, lost := gather(call, mine)
	if err := cmp.Or(err, lost); err != nil {
		return nil, err
	}
	for rank, o := range outcomes {
		if class := mpierr.Class(o.class); class != mpierr.Success {
			var cause error = class
			if o.errno != 0 {
				cause = syscall.Errno(o.errno)
			}
			return nil, mpierr.New(class, "the call failed for file %q on its rank %d: %w", call.file.name, rank, cause)
		}
	}
	return outcomes, nil
}

// agree fails on all ranks if it does on one.
func (call collective) agree(err error) error {
	_, err = call.gatherOutcomes(err)
	return err
}

// agreeOn also fails unless all ranks give the same values, which are the named argument.
func (call collective) agreeOn(err error, what string, values ...int) error {
	outcomes, err := call.gatherOutcomes(err, values...)
	for rank, o := range outcomes {
		if o.values != outcomes[0].values {
			return mpierr.New(mpierr.NotSame, "ranks 0 and %d of file %q differ in the %s, which must be the same on all", rank, call.file.name, what)
		}
	}
	return err
}

// broadcast is agree, and returns rank 0's value.
func (call collective) broadcast(err error, value int) (int, error) {
	outcomes, err := call.gatherOutcomes(err, value)
	if err != nil {
		return 0, err
	}
	return outcomes[0].values[0], nil
}

// lead has rank 0 do something for all.
func (call collective) lead(do func() error) error {
	if call.leads() {
		return call.agree(do())
	}
	return call.agree(nil)
}
