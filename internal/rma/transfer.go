package rma

import (
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A transfer is an operation that has been checked, and how far it has come.
type transfer struct {
	action
	window         *Window
	origin, result datatype.Buffer
	at             Place
	offset         int // of the place, in bytes
	size, done     int // bytes of the packed stream
	request        *p2p.Request
}

// route performs a transfer or issues it. mapped is what locate has returned.
func (w *Window) route(t *transfer, mapped *target, request *comm.Request) error {
	err := w.checkUsable()
	if !t.fetches() {
		w.noteWork()
	}
	switch t.window = w; {
	case err != nil || t.at.Rank == comm.ProcNull:
	case mapped != nil:
		w.applyHere(t, mapped)
	default:
		w.engine.Lock()
		if err = w.openTo(t.at.Rank); err == nil && t.size > 0 {
			err = w.deliver(t, request)
		}
		w.engine.Unlock()
	}
	w.poll()
	return err
}

// deliver finds a way for a transfer that needs the engine's lock, which is held.
func (w *Window) deliver(t *transfer, request *comm.Request) (err error) {
	near := w.near(t.at.Rank)
	switch {
	case near == w.own && w.flavor == Dynamic:
		if err = w.checkAttached(t); err == nil {
			w.applyHere(t, near)
		}
	case near != nil && near.base != nil: // another thread has just opened the epoch
		w.applyHere(t, near)
	default:
		c := w.connectionTo(t.at.Rank)
		c.awaitRoom()
		if near != nil && w.mapHeap(near, c) {
			w.applyHere(t, near)
			break
		}
		// The wait for a request is out of the connection's sight, so it can't be bet on.
		if near != nil && (request != nil && t.fetches() || !w.prefersRecords(t, c)) && w.applyAcross(t, near, c) {
			w.engine.ProgressAside() // the target may be waiting for this rank in the same way
			break
		}
		if request != nil {
			*request, t.request = w.comm.BeginRequest()
		}
		c.issue(t)
	}
	return err
}

// A grain says whether runs that are evenly spaced may be taken together.
type grain bool

const (
	singleRuns  grain = false
	stridedRuns grain = true
)

func run(offset, size int) datatype.Pattern {
	return datatype.Pattern{Offset: offset, Size: size, Count: 1}
}

// spans visits the target's runs for the next bytes of the stream, in whole elements. Those of
// one pattern ascend, and do not overlap.
func (t *transfer) spans(most int, g grain, visit func(datatype.Pattern) bool) {
	size := t.element.Size()
	n := t.size - t.done
	if n > most {
		n = most - most%size
	}
	switch position := 0; {
	case !t.element.Dense():
		// Such a pair may straddle runs, so take each in the run where it begins.
		t.at.Type.VisitRuns(t.at.Count, t.done, n, func(offset, length int) bool {
			for i := (size - position%size) % size; i < length; i += size {
				if !visit(run(t.offset+offset+i, size)) {
					return false
				}
			}
			position += length
			return true
		})
	case t.at.Type.Dense():
		visit(run(t.offset+t.at.Type.TrueLowerBound()+t.done, n))
	default:
		t.at.Type.VisitPatterns(t.at.Count, t.done, n, func(p datatype.Pattern) bool {
			p.Offset += t.offset
			if g == stridedRuns && p.Stride >= p.Size && p.Stride <= longestStride {
				return visit(p)
			}
			for i := range p.Count {
				if !visit(run(p.Offset+i*p.Stride, p.Size)) {
					return false
				}
			}
			return true
		})
	}
}

// walk gives step each remaining span of an accumulate, with its packed operand and the room for its result. It
// stops at one that step declines, and reports whether it came to the end.
func (t *transfer) walk(g grain, step func(p datatype.Pattern, operand, result []byte) bool) bool {
	var wholeOperand, wholeResult []byte
	packs, unpacks := false, false
	if t.gives() {
		bytes, contiguous := t.origin.Contiguous()
		wholeOperand, packs = bytes, !contiguous || t.fetches() && t.origin.Start() == t.result.Start()
	}
	if t.fetches() {
		bytes, contiguous := t.result.Contiguous()
		wholeResult, unpacks = bytes, !contiguous
	}
	var room *scratch
	if packs || unpacks {
		room = t.window.service.scratch.Get().(*scratch)
		defer t.window.service.scratch.Put(room)
	}
	for going := true; t.done < t.size; {
		from, operand, result := t.done, wholeOperand[min(t.done, len(wholeOperand)):], wholeResult[min(t.done, len(wholeResult)):]
		if packs {
			operand = room.operand[:min(pieceBytes, t.size-from)]
			t.origin.Pack(operand, from)
		}
		if unpacks {
			result = room.result[:]
		}
		t.spans(pieceBytes, g, func(p datatype.Pattern) bool {
			if going = step(p, cut(&operand, p.Bytes()), cut(&result, p.Bytes())); going {
				t.done += p.Bytes()
			}
			return going
		})
		if unpacks {
			t.result.Unpack(room.result[:t.done-from], from)
		}
		if !going {
			return false
		}
	}
	return true
}

// copy performs a put or a get, given its place as a buffer.
func (t *transfer) copy(place datatype.Buffer) {
	if t.gives() {
		datatype.Copy(place, t.origin)
	} else {
		datatype.Copy(t.result, place)
	}
}

// applyHere performs a transfer on a target that this process can load and store. It needs no lock.
func (w *Window) applyHere(t *transfer, to *target) {
	if first := t.at.Type.TrueLowerBound(); !t.atomic() {
		t.copy(datatype.At(pointerAt(to.base, t.offset+first), t.at.Count, t.at.Type).Shift(-first))
		if t.gives() {
			w.noteStores()
		}
		return
	}
	t.walk(stridedRuns, func(p datatype.Pattern, operand, result []byte) bool {
		w.apply(&t.action, to, p, operand, result)
		return true
	})
}
