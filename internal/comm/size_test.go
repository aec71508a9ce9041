package comm

import (
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/p2p"
)

func TestRequestsStaySmall(t *testing.T) {
	if added := unsafe.Sizeof(operation{}) - unsafe.Sizeof(p2p.Request{}); added > 32 || unsafe.Sizeof(Request{}) > 16 {
		t.Errorf("an operation adds %d bytes to the engine's request, and a handle has %d", added, unsafe.Sizeof(Request{}))
	}
}
