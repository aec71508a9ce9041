//go:build !race

// The race detector forbids pointers made from integers.

package arg

import (
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// memory stands for the C program's, which never moves.
var memory = struct {
	numbers [3]int32
	text    [4]byte
}{[3]int32{2, 0, -7}, [4]byte{'a', 'b'}}

var numbers = uintptr(unsafe.Pointer(&memory.numbers))

func TestARefusalNamesTheArgumentAndHasItsClass(t *testing.T) {
	for _, c := range []struct {
		convert func()
		class   mpierr.Class
		want    string
	}{
		{func() { Reference[int32]("flag", 0) }, mpierr.Arg, "flag is a null pointer"},
		{func() { String("name", MPI_IN_PLACE) }, mpierr.Arg, "name is a null pointer"},
		{func() { Count("count", -1) }, mpierr.Count, "count is -1"},
		{func() { Length("n", -1) }, mpierr.Arg, "n is -1"},
		{func() { Counts[int32]("counts", numbers, 3) }, mpierr.Count, "counts[2] is -7"},
		{func() { ViewCounts[int32]("counts", numbers, 3) }, mpierr.Count, "counts[2] is -7"},
		{func() { Lengths[int32]("degrees", numbers, 3) }, mpierr.Arg, "degrees[2] is -7"},
		{func() { LastOf("index", []int{4, -2}) }, mpierr.Arg, "index[1] is -2"},
		{func() { View[int32]("ranks", numbers, math.MaxInt32+1) }, mpierr.Count, "ranks would have 2147483648 elements"},
		{func() { Must(0, mpierr.New(mpierr.IO, "no luck")) }, mpierr.IO, "no luck"},
	} {
		if err := Try(c.convert); mpierr.ClassOf(err) != c.class || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s: %s", err, c.class.Name(), c.want)
		}
	}
}

func TestTryLetsOtherPanicsThrough(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "a bug" {
			t.Errorf("got %v", cause)
		}
	}()
	_ = Try(func() { panic("a bug") })
}

func TestArraysAreCopiedAndAnEmptyOneMayBeNull(t *testing.T) {
	if got := Ints[int32]("a", numbers, 3); !slices.Equal(got, []int{2, 0, -7}) {
		t.Errorf("the integers are %v", got)
	}
	if got := Bools[int32]("a", numbers, 3); !slices.Equal(got, []bool{true, false, true}) {
		t.Errorf("the truth values are %v", got)
	}
	if len(Counts[int64]("a", 0, 0)) != 0 || ViewOrNil[int32]("a", 0, 5) != nil || Pointer[int32](MPI_IN_PLACE) != nil {
		t.Error("a null pointer or a sentinel was taken for memory")
	}
}

func TestResultsThatDoNotFit(t *testing.T) {
	var narrow int32
	var wide int64
	PutCount(&narrow, 1<<31)
	if PutCount(&wide, 1<<31); narrow != MPI_UNDEFINED || wide != 1<<31 {
		t.Errorf("the counts are %d and %d", narrow, wide)
	}
	memory.text[3] = '!'
	if n := PutString(&memory.text[0], 3, "long"); n != 2 || string(memory.text[:]) != "lo\x00!" {
		t.Errorf("stored %d bytes: %q", n, memory.text)
	}
}
