package file

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file/iotask"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A Way is one of the standard's calls that move data, apart from whether it blocks.
type Way uint8

// The bits of a way. With neither Explicit nor Shared, it uses the individual pointer.
const (
	Read     Way = 0
	Write    Way = 1 << iota
	Explicit     // at a given offset
	Shared       // at the shared pointer
	All          // collective
	Whole        // a request counts no element of the buffer that the end of the file cuts
	Halts        // a blocking call that falls short leaves the individual pointer after what it moved

	Ordered = Shared | All
)

func (w Way) is(bits Way) bool { return w&bits == bits }

func (w Way) kind() coll.Kind {
	switch {
	case w.is(Ordered | Write):
		return coll.FileWriteOrdered
	case w.is(Ordered):
		return coll.FileReadOrdered
	case w.is(Write):
		return coll.FileWriteAll
	}
	return coll.FileReadAll
}

// An access is a read or a write that has its place in the file.
type access struct {
	settings
	stream
	file     *File
	write    bool
	position int  // in the view
	twoPhase bool // it is collective, and takes two phases if that pays
	whole    bool
}

// place fills in a new access, checks it, and moves the pointer that it uses. After an error the access is empty,
// but still has to take its part among the other ranks.
func (f *File) place(a *access, w Way, offset int, memory datatype.Buffer, refused error) error {
	a.settings, a.file, a.write, a.whole = f.current(), f, w.is(Write), w.is(Whole)
	v := a.view
	err := cmp.Or(refused, a.check(w))
	if err == nil {
		a.stream, err = newStream(memory, v.Representation)
	}
	if err = cmp.Or(err, a.checkSize()); err != nil || v.isEmpty() {
		a.stream = stream{}
	}
	switch {
	case w.is(Ordered):
		var lost error
		offset, lost = f.beginCollective(w.kind()).orderedOffset(a.size / v.unit)
		err = cmp.Or(err, lost)
	case err != nil || w.is(Explicit):
	case w.is(Shared):
		offset, err = f.shared.Add(a.size / v.unit)
	default:
		offset, err = f.advance(v, a.size)
	}
	if err = cmp.Or(err, f.checkReach(v, offset, a.size)); err != nil {
		a.stream, offset = stream{}, 0
	}
	a.position = offset * v.unit
	a.twoPhase = w.is(All) && !w.is(Shared) && f.comm.Size() > 1
	return err
}

// onHeap returns a copy for code that keeps pointers to it, so that other accesses can stay on the stack.
func (a *access) onHeap() *access { return new(*a) }

func (a *access) check(w Way) error {
	f := a.file
	if !w.is(Shared) {
		if err := f.checkSeekable(); err != nil {
			return err
		}
	}
	if a.write {
		return f.checkWritable()
	}
	return f.checkReadable()
}

func (a *access) checkSize() error {
	switch v := a.view; {
	case a.size%v.unit != 0:
		return mpierr.New(mpierr.Type, "the buffer's %d bytes are not a whole number of the etypes of file %q, which have %d", a.size, a.file.name, v.unit)
	case a.size > 0 && a.write && v.isEmpty():
		return mpierr.New(mpierr.Type, "the view of file %q is empty, and has no place for %d bytes", a.file.name, a.size)
	case a.size > lastOffset:
		return mpierr.New(mpierr.Count, "%d bytes are more than file %q can have", a.size, a.file.name)
	}
	return nil
}

// Do reads or writes, and returns the bytes of memory that it moved: fewer than all at the end of
// the file. A pointer moves by all of them, unless the way Halts. offset counts only for an Explicit way.
// If the binding has found the arguments wrong it passes its error in refused, and the rank takes its
// part with no data, so that the others are not left waiting.
func (f *File) Do(w Way, offset int, memory datatype.Buffer, refused error) (int, error) {
	if err := f.checkOpen(); err != nil {
		return 0, err
	}
	f.comm.Engine().RunPostponed()
	a := new(access)
	refused = f.place(a, w, offset, memory, refused)
	var err error
	if a.twoPhase {
		kept := a.onHeap()
		err = kept.collectively(f.beginCollective(w.kind()))
		a.done = kept.done
	} else {
		err = a.independently()
	}
	if w.is(Halts) && a.size > 0 && a.done < memory.Size() {
		f.retreat(a, a.done/a.view.Elementary.Size())
	}
	return a.done, cmp.Or(refused, err)
}

// Start is Do in the background. It waits for no other rank's call, unless the way is Ordered.
func (f *File) Start(w Way, offset int, memory datatype.Buffer, refused error) (comm.Request, error) {
	if err := f.checkOpen(); err != nil {
		return comm.Request{}, err
	}
	a := new(access)
	refused = f.place(a, w, offset, memory, refused)
	var r comm.Request
	switch {
	case a.view.Representation.User: // the program's functions must run on its thread; every rank has them, so none waits for this one
		r = f.comm.Finished(a.status(a.independently()))
	case a.twoPhase:
		a := a.onHeap()
		r = f.collectives.Start(func(t *iotask.Task) comm.Status {
			return a.status(a.collectively(collective{t, f, w.kind()}))
		})
	case a.isBrief() && f.independents.Idle():
		r = f.comm.Finished(a.status(a.independently()))
	default:
		r = a.onHeap().enqueue()
	}
	if refused != nil {
		return comm.Request{}, cmp.Or(refused, r.Free())
	}
	return r, nil
}

// enqueue starts an independent access in the background. A program that frees its requests could
// outrun the disk without end, so one that is far ahead waits for it, though never for another rank.
func (a *access) enqueue() comm.Request {
	const mostBacklog = 1 << 13
	f := a.file
	if f.backlog.Add(1) > mostBacklog {
		f.independents.Drain()
	}
	return f.independents.Start(func(*iotask.Task) comm.Status {
		defer f.backlog.Add(-1)
		return a.status(a.independently())
	})
}

// isBrief reports whether the access takes less time than handing it to another thread.
func (a *access) isBrief() bool {
	const mostBytes, mostRuns = 32 << 10, 8
	return a.size == 0 || a.size <= mostBytes && a.view.runsIn(a.size) <= mostRuns && !a.file.disk.locks(a.atomic)
}

func (a *access) status(err error) comm.Status {
	if err != nil && a.write && a.size > 0 {
		err = a.file.deferError(err)
	}
	if a.whole && a.done > 0 {
		a.done -= a.done % a.memory.Type.Size()
	}
	return comm.Status{Source: comm.AnySource, Tag: comm.AnyTag, Size: a.done, Err: err}
}

// A split is a collective access between its Begin and its End.
type split struct {
	way     Way
	request comm.Request
}

// Begin starts a split collective access. A file has one at a time.
func (f *File) Begin(w Way, offset int, memory datatype.Buffer, refused error) error {
	r, err := f.Start(w, offset, memory, cmp.Or(refused, f.checkNoSplit()))
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.split = &split{w, r}
	}
	return err
}

// End completes it, and returns what Do would have.
func (f *File) End(w Way) (int, error) {
	f.mu.Lock()
	s := f.split
	if s != nil && s.way == w {
		f.split = nil
	}
	f.mu.Unlock()
	if s == nil || s.way != w {
		return 0, mpierr.New(mpierr.IO, "file %q has no split collective access of this kind to end", f.name)
	}
	status, err := s.request.Wait()
	return status.Size, err
}

func (f *File) checkNoSplit() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.split != nil {
		return mpierr.New(mpierr.IO, "file %q has a split collective access that has not been ended", f.name)
	}
	return nil
}
