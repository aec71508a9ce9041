package datatype

import "github.com/highball-mpi/highball/internal/mpierr"

// CheckCount returns an error unless count elements of t can be a Buffer:
// their size and their offsets must fit in an int.
func (t *Type) CheckCount(count int) error {
	if uint(count) < small && t.Small() {
		return nil
	}
	return t.checkLargeCount(count)
}

const small = 1 << 30

// Small reports whether any count that fits 31 bits is sure to pass CheckCount.
func (t *Type) Small() bool { return uint(t.size|t.extent|t.trueLB|t.trueExtent) < small }

func (t *Type) checkLargeCount(count int) error {
	if count < 0 {
		return mpierr.New(mpierr.Count, "count %d is negative", count)
	}
	var c checked
	c.product(count, t.size)
	last := c.product(max(count-1, 0), t.extent)
	c.difference(c.sum(t.trueLB+t.trueExtent, max(last, 0)), c.sum(t.trueLB, min(last, 0)))
	if c.overflow {
		return mpierr.New(mpierr.Count, "%d elements of %v do not fit in a 64-bit address space", count, t)
	}
	return nil
}

// PackSize returns the bytes that PackAt takes for count elements of t, as MPI_Pack_size does.
func PackSize(count int, t *Type) (int, error) {
	if err := t.CheckCount(count); err != nil {
		return 0, err
	}
	return count * t.size, nil
}

// PackAt packs all of src into packed at position, as MPI_Pack does, and returns the position
// after it. If it does not fit, nothing is written and the position stays.
func PackAt(packed []byte, position int, src Buffer) (int, error) {
	if fitsShort(packed, position, src) && src.isRun() {
		return position + copy(packed[position:], src.run(0, src.Size())), nil
	}
	size, err := checkRoom(packed, position, src)
	if err == nil {
		src.Pack(packed[position:position+size], 0)
	}
	return position + size, err
}

// UnpackAt fills all of dst from packed at position, as MPI_Unpack does, and returns the position
// after it. If too few bytes are left, nothing is written and the position stays.
func UnpackAt(packed []byte, position int, dst Buffer) (int, error) {
	if fitsShort(packed, position, dst) && dst.isRun() {
		return position + copy(dst.run(0, dst.Size()), packed[position:]), nil
	}
	size, err := checkRoom(packed, position, dst)
	if err == nil {
		dst.Unpack(packed[position:position+size], 0)
	}
	return position + size, err
}

func checkRoom(packed []byte, position int, b Buffer) (size int, err error) {
	if size, err = PackSize(b.Count, b.Type); err != nil {
		return 0, err
	}
	if err := checkLeft(packed, position, size, b); err != nil {
		return 0, err
	}
	return size, nil
}

// fitsShort reports whether b is a few bytes that packed has room for. Programs pack many single
// numbers, for which the full checks would cost more than the copy.
func fitsShort(packed []byte, position int, b Buffer) bool {
	return uint(b.Count-1)|uint(b.Type.size-1) < 32 && position >= 0 && b.Size() <= len(packed)-position
}

func checkLeft(packed []byte, position, size int, b Buffer) error {
	if position < 0 || position > len(packed) {
		return mpierr.New(mpierr.Arg, "position %d is outside the packed buffer of %d bytes", position, len(packed))
	}
	if left := len(packed) - position; size > left {
		return mpierr.New(mpierr.Truncate, "%d elements of %v take %d bytes, but the packed buffer has %d after position %d",
			b.Count, b.Type, size, left, position)
	}
	return nil
}
