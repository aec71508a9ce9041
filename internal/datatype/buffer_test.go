package datatype

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"unsafe"
)

// eachRandomType runs check on seeded random types that are small enough for their models.
func eachRandomType(t *testing.T, check func(c chooser, typ *Type, m model) error) {
	t.Helper()
	for seed := range 4000 {
		c := seeded(seed)
		typ, m := c.pick(c.between(1, 3))
		if typ.Size() > 2000 {
			continue
		}
		if err := check(c, typ, m); err != nil {
			t.Fatalf("seed %d, %s: %v", seed, m.recipe, err)
		}
	}
	for seed := range 224 {
		c, pick := seeded(seed), chooser.pickIrregular
		if seed < 24 {
			pick = chooser.pickLong
		}
		typ, m := pick(c)
		if err := check(c, typ, m); err != nil {
			t.Fatalf("seed %d, a long %v: %v", seed, typ, err)
		}
	}
}

func (c chooser) noise(n int) []byte {
	noise := make([]byte, n)
	for i := range noise {
		noise[i] = byte(c.Uint32())
	}
	return noise
}

// buffer returns random memory that holds exactly the model's bytes, and their indexes in it.
func (c chooser) buffer(typ *Type, m model, count int) (b Buffer, memory []byte, indexes []int) {
	indexes = m.offsets(count)
	if indexes == nil {
		return Buffer{Count: count, Type: typ}, nil, nil
	}
	low := slices.Min(indexes)
	for i := range indexes {
		indexes[i] -= low
	}
	memory = make([]byte, slices.Max(indexes)+1)
	for _, i := range indexes {
		memory[i] = byte(c.Uint32())
	}
	return At(unsafe.Pointer(&memory[0]), count, typ).Shift(-low), memory, indexes
}

func bytesAt(memory []byte, indexes []int) (stream []byte) {
	for _, i := range indexes {
		stream = append(stream, memory[i])
	}
	return stream
}

func overlaps(indexes []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(indexes)))) < len(indexes)
}

func (c chooser) count(typ *Type) int {
	if typ.Size() <= smallRecord && c.IntN(8) == 0 {
		return c.between(recordBatch, 3*recordBatch)
	}
	return c.between(0, 6)
}

func TestBoundsFollowTheTypeMap(t *testing.T) {
	eachRandomType(t, func(_ chooser, typ *Type, m model) error {
		offsets, low, high := m.offsets(1), 0, 0
		if offsets != nil {
			low, high = slices.Min(offsets), slices.Max(offsets)+1
		}
		got := []int{typ.Size(), typ.LowerBound(), typ.Extent(), typ.TrueLowerBound(), typ.TrueExtent()}
		if want := []int{len(offsets), m.lb, m.extent(), low, high - low}; !slices.Equal(got, want) {
			return fmt.Errorf("size and bounds are %v, want %v", got, want)
		}
		dense := true
		for i, offset := range m.offsets(2) {
			dense = dense && offset == low+i
		}
		if typ.Dense() != dense {
			return fmt.Errorf("dense is %t, want %t", typ.Dense(), dense)
		}
		return nil
	})
}

func TestAnyRangeIsPackedUnpackedAndVisited(t *testing.T) {
	eachRandomType(t, func(c chooser, typ *Type, m model) error {
		b, memory, indexes := c.buffer(typ, m, c.count(typ))
		if low, high := typ.Reach(b.Count); low != -b.offset() || high-low != len(memory) {
			return fmt.Errorf("%d elements reach from %d to %d, want %d bytes from %d", b.Count, low, high, len(memory), -b.offset())
		}
		from, n := 0, b.Size()
		for range 4 {
			piece := indexes[from : from+n]
			want, got := bytesAt(memory, piece), make([]byte, n)
			if b.Pack(got, from); !bytes.Equal(got, want) {
				return fmt.Errorf("count %d: packed %d bytes from %d wrongly", b.Count, n, from)
			}
			if got := runsOf(b, from, n); !bytes.Equal(got, want) {
				return fmt.Errorf("count %d: wrong runs in %d bytes from %d", b.Count, n, from)
			}
			if !overlaps(piece) {
				stream, want := c.noise(n), slices.Clone(memory)
				for i, index := range piece {
					want[index] = stream[i]
				}
				if b.Unpack(stream, from); !bytes.Equal(memory, want) {
					return fmt.Errorf("count %d: unpacked %d bytes from %d wrongly", b.Count, n, from)
				}
			}
			from = c.between(0, b.Size())
			n = c.between(0, b.Size()-from)
		}
		return nil
	})
}

func TestPackSharedPacksAsPackDoes(t *testing.T) {
	const count = 5000
	memory := make([]byte, count*24)
	for i := range memory {
		memory[i] = byte(i % 251)
	}
	column, err := Vector(count, 9, 24, Byte)
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range []Buffer{Bytes(memory), At(unsafe.Pointer(&memory[0]), 1, column)} {
		for _, from := range []int{0, 7, b.Size() - 3000, b.Size() + 1} {
			for _, n := range []int{100, 2048, 16<<10 + 1, 50_000} {
				got, want := make([]byte, n), make([]byte, n)
				b.Pack(want, from)
				if b.PackShared(got, from, new(PackRoom)); !bytes.Equal(got, want) {
					t.Errorf("packed %d bytes from %d of %d wrongly", n, from, b.Size())
				}
			}
		}
	}
}

func TestCopyBetweenAnyLayouts(t *testing.T) {
	eachRandomType(t, func(c chooser, typ *Type, m model) error {
		src, srcMemory, srcIndexes := c.buffer(typ, m, c.count(typ))
		other, otherModel := c.pick(c.between(0, 1))
		dst, dstMemory, dstIndexes := c.buffer(other, otherModel, c.count(other))
		if overlaps(dstIndexes) {
			return nil
		}
		want := slices.Clone(dstMemory)
		for i := range min(src.Size(), dst.Size()) {
			want[dstIndexes[i]] = srcMemory[srcIndexes[i]]
		}
		if Copy(dst, src); !bytes.Equal(dstMemory, want) {
			return fmt.Errorf("copied %d elements wrongly to %d of %s", src.Count, dst.Count, otherModel.recipe)
		}
		scratch := NewBuffer(other, dst.Count)
		half, got := dst.Count/2, make([]byte, dst.Size())
		Copy(scratch.Slice(0, half), dst)
		Copy(scratch.Slice(half, dst.Count-half), dst.Slice(half, dst.Count-half))
		if scratch.Pack(got, 0); !bytes.Equal(got, bytesAt(dstMemory, dstIndexes)) {
			return fmt.Errorf("scratch for %d of %s lost data", dst.Count, otherModel.recipe)
		}
		return nil
	})
}

func TestElementsAreCountedInAnyPrefix(t *testing.T) {
	eachRandomType(t, func(_ chooser, typ *Type, m model) error {
		size, step := 0, 1+len(m.entries)/1000*31 // each answer takes a pass over a struct's members
		for n, e := range combine(m.block(0, 2)).entries {
			if n%step != 0 {
				size += e.size
				continue
			}
			if got := typ.ElementsIn(size); got != n {
				return fmt.Errorf("%d bytes hold %d elements, want %d", size, got, n)
			}
			if got, err := typ.SizeOfElements(n); got != size || err != nil {
				return fmt.Errorf("%d elements take %d bytes (%v), want %d", n, got, err, size)
			}
			if got := typ.ElementsIn(size + 1); e.size > 1 && got != Undefined {
				return fmt.Errorf("%d bytes end inside an element, yet hold %d", size+1, got)
			}
			want := Undefined
			if n%len(m.entries) == 0 {
				want = n / len(m.entries)
			}
			if got := typ.CountIn(size); got != want {
				return fmt.Errorf("%d bytes have count %d, want %d", size, got, want)
			}
			size += e.size
		}
		return nil
	})
}

func TestEveryBlockSizeIsCopied(t *testing.T) {
	c := seeded(1)
	for size := 1; size <= 300; size++ {
		for _, count := range []int{2, 4, 5, 9, 17, 24, 43} {
			memory := c.noise(count * (size + 3))
			var want []byte
			for block := range slices.Chunk(memory, size+3) {
				want = append(want, block[:size]...)
			}
			got := make([]byte, len(want)+1)
			b := At(unsafe.Pointer(&memory[0]), 1, must(Vector(count, size, size+3, Byte)))
			if b.Pack(got, 0); !bytes.Equal(got, append(want, 0)) {
				t.Fatalf("%d blocks of %d bytes: got %v, want %v", count, size, got, want)
			}
			before := slices.Clone(memory)
			for block := range slices.Chunk(memory, size+3) {
				clear(block[:size])
			}
			if b.Unpack(want, 0); !bytes.Equal(memory, before) {
				t.Fatalf("%d blocks of %d bytes: unpacked %v, want %v", count, size, memory, before)
			}
		}
	}
}

// runsOf joins the runs that VisitRuns finds.
func runsOf(b Buffer, from, n int) (joined []byte) {
	b.Type.VisitRuns(b.Count, from, n, func(offset, length int) bool {
		joined = append(joined, unsafe.Slice((*byte)(b.Pointer(offset)), length)...)
		return true
	})
	return joined
}

func TestMovingDataAllocatesNothing(t *testing.T) {
	typ := must(Vector(300, 2, 3, ShortInt))
	a, b := NewBuffer(typ, 3), NewBuffer(typ, 3)
	allocations := testing.AllocsPerRun(10, func() {
		var stream [100]byte
		a.Pack(stream[:], 7)
		a.Unpack(stream[:], 7)
		Copy(a, b)
		typ.VisitRuns(a.Count, 7, 100, func(_, length int) bool { return length > 0 })
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkPack(b *testing.B) {
	c := seeded(1)
	for _, bench := range []struct {
		name  string
		typ   *Type
		count int
	}{
		{"fourth-double/1024", must(Vector(1024, 1, 4, Float64)), 1},
		{"fourth-double/131072", must(Vector(131072, 1, 4, Float64)), 1},
		{"short-int/1024", ShortInt, 1024},
		{"indexed/1024", must(Indexed(c.list(1024, 1, 3), c.list(1024, 0, 8192), Float64)), 1},
	} {
		b.Run(bench.name, func(b *testing.B) {
			buffer := NewBuffer(bench.typ, bench.count)
			stream := make([]byte, buffer.Size())
			buffer.Unpack(stream, 0)
			b.SetBytes(int64(len(stream)))
			for b.Loop() {
				buffer.Pack(stream, 0)
			}
		})
	}
}
