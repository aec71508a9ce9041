package snapshot

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/diagnose"
)

// addUnready lists the partitioned sends that lack calls of MPI_Pready.
func (t *Taker) addUnready(s *diagnose.Snapshot) {
	const mostPartitions, mostSends = 6, 256
	for send := range t.process.Unready {
		u := diagnose.Unready{Peer: send.Peer, Comm: send.ID, Tag: send.Tag, Of: len(send.Ready)}
		for partition, ready := range send.Ready {
			if !ready {
				if u.Count++; u.Count <= mostPartitions {
					u.Missing = append(u.Missing, partition)
				}
			}
		}
		t.addComm(s, send.ID, send.Comm)
		s.Unready = append(s.Unready, u)
	}
	slices.SortFunc(s.Unready, func(a, b diagnose.Unready) int {
		return cmp.Or(a.Peer-b.Peer, cmp.Compare(a.Comm, b.Comm), a.Tag-b.Tag, slices.Compare(a.Missing, b.Missing))
	})
	s.Unready = s.Unready[:min(len(s.Unready), mostSends)]
}
