package datatype

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/mpierr"
)

func fromHex(t *testing.T, digits string) []byte {
	t.Helper()
	b, err := hex.DecodeString(digits)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func oneOf(typ *Type, memory []byte) Buffer {
	return At(unsafe.Pointer(&memory[0]), 1, typ)
}

func TestExternal32HasTheStandardsBytes(t *testing.T) {
	for _, c := range []struct {
		typ              *Type
		native, external string // the second is empty if the value does not fit
	}{
		{Long, "00000080ffffffff", "80000000"},
		{Long, "0000008000000000", ""},
		{UnsignedLong, "0100008000000000", "80000001"},
		{UnsignedLong, "0000000001000000", ""},
		{WChar, "acff0000", "ffac"},
		{WChar, "00f60100", ""},
		{Aint, "0102030405060708", "0807060504030201"},
		{Complex4, "01020304", "02010403"},
		{LongInt, "feffffffffffffff05000000", "fffffffe00000005"},
		{ShortInt, "0102000003040506", "020106050403"},
		{Logical, "01000000", "00000001"},
	} {
		native, want := fromHex(t, c.native), fromHex(t, c.external)
		got := make([]byte, 16)
		end, err := PackExternalAt(got, 0, oneOf(c.typ, native))
		if !bytes.Equal(got[:end], want) || errors.Is(err, mpierr.Conversion) != (c.external == "") {
			t.Errorf("%v %s packs to %x, %v", c.typ, c.native, got[:end], err)
		}
		back := make([]byte, len(native))
		if _, err := UnpackExternalAt(want, 0, oneOf(c.typ, back)); c.external != "" && (err != nil || !bytes.Equal(back, native)) {
			t.Errorf("%v %s unpacks to %x, %v", c.typ, c.external, back, err)
		}
	}
	truth := make([]byte, 4)
	if _, err := UnpackExternalAt([]byte{0, 9, 0, 0}, 0, oneOf(Logical, truth)); err != nil || !bytes.Equal(truth, []byte{1, 0, 0, 0}) {
		t.Errorf("true unpacks to %x, %v", truth, err)
	}
}

func TestExternal32CrossesPiecesAndGaps(t *testing.T) {
	const count = 3000
	typ, err := Vector(count, 1, 2, Long)
	if err != nil {
		t.Fatal(err)
	}
	var native, want []byte
	for i := range count {
		native = append(binary.LittleEndian.AppendUint64(native, uint64(-i)), make([]byte, 8)...)
		want = binary.BigEndian.AppendUint32(want, uint32(-i))
	}
	got, back := make([]byte, len(want)), make([]byte, len(native))
	_, packing := PackExternalAt(got, 0, oneOf(typ, native))
	_, unpacking := UnpackExternalAt(want, 0, oneOf(typ, back))
	if err := errors.Join(packing, unpacking); err != nil || !bytes.Equal(got, want) || !bytes.Equal(back, native) {
		t.Errorf("wrong bytes, or %v", err)
	}
}

func TestBinary128RoundsToTheNearestX87(t *testing.T) {
	for _, c := range []struct {
		wide, x87 string // big-endian
		exact     bool
	}{
		{"bfff8000000000000002000000000000", "bfffc000000000000001", true},
		{"00000000000000000002000000000000", "00000000000000000001", true},  // subnormal
		{"7fff0000000000000000000000000000", "7fff8000000000000000", true},  // infinity
		{"3fff0000000000000001000000000000", "3fff8000000000000000", false}, // ties
		{"3fff0000000000000003000000000000", "3fff8000000000000002", false},
		{"3fff0000000000000001000000000001", "3fff8000000000000001", false},
		{"0000ffffffffffffffffffffffffffff", "00018000000000000000", false}, // carries
		{"7ffeffffffffffffffffffffffffffff", "7fff8000000000000000", false},
		{"7fff0000000000000000000000000001", "7fffc000000000000000", false}, // NaN
	} {
		number := fromHex(t, c.wide)
		slices.Reverse(number)
		wide, want := slices.Clone(number), fromHex(t, "000000000000"+c.x87)
		slices.Reverse(want)
		if narrowToX87(number); !bytes.Equal(number, want) {
			t.Errorf("%s narrows to %x, little-endian", c.wide, number)
		}
		if widenX87(number); bytes.Equal(number, wide) != c.exact {
			t.Errorf("%s widens to %x, little-endian", c.x87, number)
		}
	}
}

func TestAMarkerSetsOneBound(t *testing.T) {
	both, err := Struct([]int{1, 1, 1}, []int{-3, 0, 6}, []*Type{LowerMarker, Int, UpperMarker})
	if err != nil {
		t.Fatal(err)
	}
	upper, err := Struct([]int{1, 1}, []int{0, 6}, []*Type{Int, UpperMarker})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		members    []*Type
		places     []int
		lb, extent int
	}{
		{[]*Type{both, both}, []int{0, 9}, -3, 18},
		{[]*Type{Int, both}, []int{-40, 0}, -3, 9},
		{[]*Type{Int, upper}, []int{-40, 0}, -40, 46},
		{[]*Type{upper, Int}, []int{0, 40}, 0, 6},
		{[]*Type{LowerMarker, Int}, []int{-3, 0}, -3, 8},
	} {
		typ, err := Struct([]int{1, 1}, c.places, c.members)
		if err != nil || typ.LowerBound() != c.lb || typ.Extent() != c.extent {
			t.Errorf("%v at %v: got %+v, %v", c.members, c.places, *typ, err)
		}
	}
}
