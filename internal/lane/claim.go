package lane

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/memcopy"
)

// A Claim is shared memory that its writer expects to fill next. The reader's cache still holds
// those lines, and taking them back is nearly half the cost of a copy. So the writer takes them
// between the looks of its next wait, when it has nothing better to do.
type Claim struct {
	Start       unsafe.Pointer
	Taken, Size uint64
}

// ClaimStep is how much is claimed between two looks, which takes about as long as Relax.
const ClaimStep = 4 * Line

// ClaimsPay is false where a long copy takes its lines over without fetching them, as the string
// instruction does on AMD's processors. A claim then only adds the fetch.
func ClaimsPay() bool { return claimsPay }

var claimsPay = !isAMD() || !memcopy.ByString()

// Idle passes the time between two looks of a spin.
func (c *Claim) Idle() {
	if c.Taken < c.Size {
		c.step()
	} else {
		Relax()
	}
}

func (c *Claim) step() {
	prefetchStep(c.Start, c.Taken)
	c.Taken += ClaimStep
}
