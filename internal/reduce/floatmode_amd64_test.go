package reduce

import (
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// roundingModes is indexed by rounding. Like fesetround, it sets both SSE and the x87.
var roundingModes = []FloatMode{{}, {1<<13 | 1<<42}, {2<<13 | 2<<42}, {3<<13 | 3<<42}}

const (
	flushing       = 0x8040
	invalidTrapped = defaultControl &^ (1<<7 | 1<<32)
)

func TestLongDoubleFollowsTheMode(t *testing.T) {
	one, tiny := uint128{1 << 63, 0x3fff}, uint128{1 << 63, 1}
	roundingModes[upward].Run(func() {
		sum := datatype.At(unsafe.Pointer(&one), 1, datatype.LongDouble)
		Sum.Apply(sum, sum, datatype.At(unsafe.Pointer(&tiny), 1, datatype.LongDouble))
	})
	if want := (uint128{1<<63 + 1, 0x3fff}); one != want {
		t.Errorf("rounding up gave %x, want %x", one, want)
	}
}
