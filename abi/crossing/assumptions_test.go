package crossing

import (
	"runtime"
	"testing"
	_ "unsafe" // for go:linkname
)

// The other assumptions that Fiber lists need C, and are tested in test/hazards.

func TestThisGoHasAFiber(t *testing.T) {
	if !HasFiber && runtime.GOARCH == "amd64" {
		t.Errorf("calls from C go by cgo with %s: check what Fiber assumes, widen the build constraints, and run test/hazards",
			runtime.Version())
	}
}

//go:linkname writeBarrier runtime.writeBarrier
var writeBarrier uint32

//go:noinline
func collecting() bool { return writeBarrier != 0 }

func TestTheWriteBarrierShowsACollection(t *testing.T) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			default:
				runtime.GC()
			}
		}
	}()
	for !collecting() {
		runtime.Gosched()
	}
	close(stop)
	if <-stopped; collecting() {
		t.Error("the flag is set after the collection")
	}
}
