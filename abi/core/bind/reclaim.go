package bind

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
	"weak"

	"github.com/highball-mpi/highball/internal/datatype"
)

// Go collects garbage when it allocates, and a C program that has freed a large datatype may
// never make it allocate again. So the core counts what the program has let go of, and collects
// when that is a good part of its heap.

// freedBytes counts the datatypes that have lost their last holder since the last such collection.
var freedBytes atomic.Int64

// hold notes that another datatype has been made from t, which may be nil.
func (t *typeObject) hold() {
	if t != nil && t.predefined == 0 {
		t.dependents.Add(1)
	}
}

// garbage is some datatypes that nothing holds any more.
type garbage struct {
	bytes   int64
	largest *datatype.Type
}

func (g *garbage) add(t *datatype.Type) {
	if t.Remembered() {
		return
	}
	if g.bytes += int64(t.Footprint()); g.largest == nil || t.Footprint() > g.largest.Footprint() {
		g.largest = t
	}
}

// release undoes a hold, or gives up the program's handle, and adds to g whatever that frees.
func (t *typeObject) release(g *garbage) {
	switch {
	case t == nil || t.predefined != 0:
	case t.dependents.Load() > 0 && t.dependents.Add(-1) >= 0: // others hold it; the load spares the last one an atomic change
	case t.original != nil:
		t.original.release(g)
	default:
		g.add(t.Type)
		t.old.release(g)
		for _, member := range t.members {
			member.release(g)
		}
	}
}

// reclaim gives memory back to the kernel if enough has been freed. The cost of that follows the
// heap's size, so it stays in proportion to the cost of making the types.
func reclaim(bytes int64, largest *datatype.Type) {
	const bytesPerLook, leastHeap, partOfHeap = 4 << 20, 16 << 20, 4
	count := freedBytes.Add(bytes)
	if count/bytesPerLook == (count-bytes)/bytesPerLook {
		return
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	heap := int64(stats.HeapSys - stats.HeapReleased)
	if count < heap/partOfHeap {
		return
	}
	if freedBytes.Store(0); heap < leastHeap {
		return
	}
	watched := weak.Make(largest)
	if debug.FreeOSMemory(); watched.Value() != nil {
		go reclaimLater(watched)
	}
}

// reclaimLater is for a datatype that a pending operation still uses. It gives up when the runtime's
// own collection, every two minutes, is as quick.
func reclaimLater(t weak.Pointer[datatype.Type]) {
	for delay := 250 * time.Millisecond; delay < 2*time.Minute && t.Value() != nil; delay *= 2 {
		time.Sleep(delay)
		debug.FreeOSMemory()
	}
}
