package file

import (
	"cmp"
	"hash/crc32"
	"sort"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A View is the part of a file that a rank sees: copies of Tile, end to end from Displacement on.
// Offsets count its elementary types.
type View struct {
	Displacement     int
	Elementary, Tile *datatype.Type
	Representation   *Representation
}

// CurrentDisplacement starts a sequential file's view at its shared pointer.
const CurrentDisplacement = -1

// lastOffset keeps sums of offsets from overflowing. No file system gets near it.
const lastOffset = 1 << 62

// A view is a View as it lies in the file. A position counts the bytes that it shows, and an
// offset all the bytes of the file. It is immutable.
type view struct {
	View
	unit int            // the size of an elementary type
	tile *datatype.Type // with the sizes that the representation gives
	runs int            // in one tile
	// ascends says that offsets grow with positions within a tile, and stacks that they go on to in the next.
	ascends, stacks bool
}

func byteView() *view {
	return &view{View{0, datatype.Byte, datatype.Byte, Native()}, 1, datatype.Byte, 1, true, true}
}

func (f *File) newView(given View) (*view, error) {
	elementary, err := given.Representation.layOut(given.Elementary)
	if err != nil {
		return nil, err
	}
	tile, err := given.Representation.layOut(given.Tile)
	if err != nil {
		return nil, err
	}
	order := tile.Arrangement()
	class, fault := mpierr.IO, "" // the standard names no class, and programs expect ROMIO's
	switch {
	case tile.Size() == 0:
	case elementary.Size() == 0:
		class, fault = mpierr.Type, "has data, but the etype has none"
	case tile.Size()%elementary.Size() != 0:
		class, fault = mpierr.Type, "is not made of whole etypes"
	case tile.TrueLowerBound() < 0 || tile.Extent() < 0:
		fault = "has a negative displacement or extent"
	case order.Descends:
		fault = "has displacements that decrease"
	case order.Overlaps && f.mode&ReadOnly == 0:
		fault = "overlaps itself, which it may only in a file that is opened for reading alone"
	}
	if fault != "" {
		return nil, mpierr.New(class, "the filetype for file %q %s", f.name, fault)
	}
	return &view{given, max(elementary.Size(), 1), tile, order.Runs, !order.Overlaps, tile.Extent() >= tile.TrueExtent()}, nil
}

// View returns the current view.
func (f *File) View() View { return f.current().view.View }

// SetView sets the view and the hints that info names, and puts both pointers at zero. It is
// collective. If a rank's view is refused, or it passes an error of its own, none changes.
func (f *File) SetView(given View, info Info, refused error) error {
	if err := f.checkOpen(); err != nil {
		return err
	}
	v, err := new(view), cmp.Or(refused, f.checkNoSplit(), f.checkDisplacement(given.Displacement))
	var name, extent int
	if err == nil {
		name = int(crc32.ChecksumIEEE([]byte(given.Representation.Name)))
		if v, err = f.newView(given); err == nil {
			extent, err = given.Representation.extentOf(given.Elementary)
		}
	}
	call := f.beginCollectiveAtRest(coll.FileSetView)
	if err := call.agreeOn(err, "data representation or the etype's extent", name, extent); err != nil {
		return err
	}
	var shared int
	if call.leads() {
		shared, err = f.shared.Add(0)
		f.shared.Set(0)
	}
	if shared, err = call.broadcast(err, shared); err != nil {
		return err
	}
	if v.Displacement == CurrentDisplacement {
		if v.Displacement, err = f.ByteOffset(shared); err != nil {
			return err
		}
	}
	f.SetInfo(info)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.settings.view, f.pointer = v, 0
	return nil
}

func (f *File) checkDisplacement(displacement int) error {
	switch current, sequential := displacement == CurrentDisplacement, f.mode&Sequential != 0; {
	case sequential && !current:
		return mpierr.New(mpierr.Arg, "file %q is sequential, so the displacement must be MPI_DISPLACEMENT_CURRENT", f.name)
	case current && !sequential:
		return mpierr.New(mpierr.Arg, "the displacement is negative or MPI_DISPLACEMENT_CURRENT, but file %q is not sequential", f.name)
	case !current && (displacement < 0 || displacement > lastOffset):
		return mpierr.New(mpierr.Arg, "the displacement for file %q is %d, but must be from 0 to %d", f.name, displacement, lastOffset)
	}
	return nil
}

// ByteOffset returns where in the file an offset of the view lies.
func (f *File) ByteOffset(offset int) (int, error) {
	v := f.current().view
	if err := cmp.Or(f.checkOpen(), f.checkReach(v, offset, 1)); err != nil || v.isEmpty() {
		return v.Displacement, err
	}
	return v.offsetOf(offset * v.unit), nil
}

// TypeExtent returns the extent that a type has in the file.
func (f *File) TypeExtent(t *datatype.Type) (int, error) {
	return f.current().view.Representation.extentOf(t)
}

// checkReach refuses size bytes, from an offset in elementary types, that no file can have.
func (f *File) checkReach(v *view, offset, size int) error {
	switch capacity := v.capacity(); {
	case offset < 0:
		return mpierr.New(mpierr.Arg, "the offset in file %q is %d, but must not be negative", f.name, offset)
	case size > capacity || offset > (capacity-size)/v.unit:
		return mpierr.New(mpierr.Arg, "%d bytes at offset %d of the view lie beyond the largest size of file %q", size, offset, f.name)
	}
	return nil
}

func (v *view) isEmpty() bool { return v.tile.Size() == 0 }

// capacity returns the number of positions whose offsets can be worked out.
func (v *view) capacity() int {
	if v.isEmpty() {
		return lastOffset
	}
	room := lastOffset - v.Displacement - (v.tile.TrueLowerBound() + v.tile.TrueExtent())
	if room < 0 {
		return 0
	}
	return min(room/max(v.tile.Extent(), 1)+1, lastOffset/v.tile.Size()) * v.tile.Size()
}

// visit passes the runs of size bytes from a position on, in order, until it returns false.
func (v *view) visit(position, size int, visit func(datatype.Pattern) bool) {
	v.tile.VisitPatterns((position+size-1)/v.tile.Size()+1, position, size, func(p datatype.Pattern) bool {
		p.Offset += v.Displacement
		return visit(p)
	})
}

// offsetOf needs a view that is not empty.
func (v *view) offsetOf(position int) (offset int) {
	if v.tile.Dense() {
		return v.Displacement + v.tile.TrueLowerBound() + position
	}
	v.visit(position, 1, func(p datatype.Pattern) bool {
		offset = p.Offset
		return false
	})
	return offset
}

// ascendsOver reports whether offsets grow over size bytes from a position on.
func (v *view) ascendsOver(position, size int) bool {
	return v.ascends && (v.stacks || position%v.tile.Size()+size <= v.tile.Size())
}

// hull returns offsets between which those bytes lie. There must be some.
func (v *view) hull(position, size int) (low, high int) {
	last := position + size - 1
	if v.ascendsOver(position, size) {
		return v.offsetOf(position), v.offsetOf(last) + 1
	}
	start := func(position int) int {
		return v.Displacement + position/v.tile.Size()*v.tile.Extent() + v.tile.TrueLowerBound()
	}
	return start(position), start(last) + v.tile.TrueExtent()
}

// before returns how many of those bytes lie before an offset. They must ascend.
func (v *view) before(position, size, offset int) int {
	return sort.Search(size, func(i int) bool { return v.offsetOf(position+i) >= offset })
}

// runsIn estimates the runs that size bytes make.
func (v *view) runsIn(size int) int {
	if v.tile.Dense() {
		return 1
	}
	return size/(v.tile.Size()/v.runs) + 1
}

// endOf returns the offset, in elementary types, of the first one that begins past a file's last byte.
func (v *view) endOf(fileSize int) int {
	if v.isEmpty() {
		return 0
	}
	return (v.before(0, v.capacity(), fileSize) + v.unit - 1) / v.unit
}
