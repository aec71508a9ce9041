package bind

import (
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
)

// These say which buffers of a rooted collective a rank looks at.

func IsInvolved(c *comm.Comm, root int32) bool { return root != MPI_PROC_NULL || !c.IsInter() }

// HasOwnBlock reports whether the rank gives or takes a block of its own, in buffer.
func HasOwnBlock(c *comm.Comm, root int32, buffer address) bool {
	if c.IsInter() {
		return root != MPI_ROOT && root != MPI_PROC_NULL
	}
	return buffer != MPI_IN_PLACE || int(root) != c.Rank()
}
