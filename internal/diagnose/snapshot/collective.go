package snapshot

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/p2p/stall"
)

// collectiveOf identifies the call that one of the library's own messages belongs to.
func collectiveOf(p stall.Need) *diagnose.Collective {
	if name := comm.Constructor(p.Context, int(p.Tag)); name != "" {
		// These are not counted among the communicator's collectives, so their numbers lie below.
		return &diagnose.Collective{Sequence: -1 - int(p.Tag), Name: name, Root: -1}
	}
	sequence, signature := coll.Identify(p)
	return &diagnose.Collective{Sequence: sequence, Name: signature.Name(), Root: signature.Root()}
}
