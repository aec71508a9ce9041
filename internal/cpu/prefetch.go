package cpu

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/memcopy"
)

// A Prefetcher takes the cache lines of shared memory that its writer expects to fill next. The reader's cache still holds
// those lines, and taking them back is nearly half the cost of a copy. So the writer takes them
// between the looks of its next wait, when it has nothing better to do.
type Prefetcher struct {
	Start       unsafe.Pointer
	Taken, Size uint64
}

// prefetchBytes is how much is taken between two looks, which takes about as long as Relax.
const prefetchBytes = 4 * Line

// PrefetchPays is false where a long copy takes its lines over without fetching them, as the string
// instruction does on AMD's processors. A prefetch then only adds the fetch.
func PrefetchPays() bool { return prefetchPays }

var prefetchPays = !isAMD() || !memcopy.ByString()

// Idle passes the time between two looks of a spin.
func (p *Prefetcher) Idle() {
	if p.Taken < p.Size {
		p.step()
	} else {
		Relax()
	}
}

func (p *Prefetcher) step() {
	PrefetchToWrite(unsafe.Add(p.Start, p.Taken), prefetchBytes)
	p.Taken += prefetchBytes
}
