package rma

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// listedRegions is how many of a rank's regions its near ranks can see. An operation on any other
// goes to the target, which knows them all.
const listedRegions = 32

// Attach exposes memory in a dynamic window.
func (w *Window) Attach(memory unsafe.Pointer, size int) error {
	if err := cmp.Or(w.checkDynamic(), checkSize(size)); err != nil {
		return err
	}
	w.engine.Lock()
	defer w.engine.Unlock()
	added := region{int(uintptr(memory)), int(uintptr(memory)) + size, memory}
	other := w.regions.from(added.start)
	switch {
	case added.end < added.start || memory == nil && size > 0:
		return mpierr.New(mpierr.RMAAttach, "there cannot be %d bytes at %#x", size, added.start)
	case size == 0:
		w.emptyRegions[added.start]++
		return nil
	case other != nil && other.start < added.end:
		return mpierr.New(mpierr.RMAAttach, "the %d bytes at %#x overlap the %d at %#x, which are attached already",
			size, added.start, other.end-other.start, other.start)
	}
	w.regions.insert(added)
	w.listRegions()
	return nil
}

// Detach undoes the Attach of this address.
func (w *Window) Detach(memory unsafe.Pointer) error {
	if err := w.checkDynamic(); err != nil {
		return err
	}
	w.engine.Lock()
	defer w.engine.Unlock()
	address := int(uintptr(memory))
	switch r := w.regions.from(address); {
	case w.emptyRegions[address] > 0:
		if w.emptyRegions[address]--; w.emptyRegions[address] == 0 {
			delete(w.emptyRegions, address)
		}
	case r != nil && r.start == address:
		w.regions.remove(address)
		w.listRegions()
	default:
		return mpierr.New(mpierr.Base, "no memory has been attached at %#x", address)
	}
	return nil
}

func (w *Window) checkDynamic() error {
	if w.flavor != Dynamic {
		return mpierr.New(mpierr.RMAFlavor, "only a dynamic window can have memory attached")
	}
	return w.checkUsable()
}

func (w *Window) listRegions() {
	own := w.own
	state := own.accumulating.lock()
	own.listed = 0
	for r := range w.regions.all() {
		own.regions[own.listed] = [2]int{r.start, r.end}
		if own.listed++; own.listed == listedRegions {
			break
		}
	}
	own.accumulating.unlock(state)
}

// lists reports whether all of a transfer lies in one of the regions that a near rank has listed.
func (c *control) lists(t *transfer) bool {
	low, high := t.at.Type.Reach(t.at.Count)
	low, high = low+t.offset, high+t.offset
	defer c.accumulating.unlock(c.accumulating.lock())
	return low < high && slices.ContainsFunc(c.regions[:c.listed], func(r [2]int) bool { return r[0] <= low && high <= r[1] })
}

// checkAttached checks a transfer to this rank itself.
func (w *Window) checkAttached(t *transfer) (err error) {
	t.spans(t.size, stridedRuns, func(p datatype.Pattern) bool {
		if offset, found := w.unexposed(&t.action, p); found {
			err = errUnattached(w.rank, offset, p.Size)
		}
		return err == nil
	})
	return err
}

func errUnattached(rank, address, length int) error {
	return mpierr.New(mpierr.RMARange, "rank %d has not attached all of the %d bytes at %#x to the window", rank, length, address)
}
