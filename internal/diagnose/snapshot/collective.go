package snapshot

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/p2p/stall"
)

// collectiveOf identifies the call that one of the library's own messages belongs to.
func collectiveOf(p stall.Need, traffic comm.Traffic) *diagnose.Collective {
	sequence, signature := coll.Identify(p)
	if traffic.Constructor {
		sequence = -1 - sequence // these are not counted among the communicator's collectives
	}
	return &diagnose.Collective{Sequence: sequence, Name: signature.Name(), Root: signature.Root()}
}
