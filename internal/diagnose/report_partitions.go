package diagnose

import (
	"fmt"
	"slices"
	"strings"
)

// An Unready is a partitioned send that has been started, and lacks calls of MPI_Pready.
type Unready struct {
	Peer    int    `json:"peer"`
	Comm    uint64 `json:"comm"`
	Tag     int    `json:"tag"`
	Missing []int  `json:"missing"` // the first few of those partitions
	Count   int    `json:"count"`   // all of them
	Of      int    `json:"of"`
}

const advisePartitions = "after each MPI_Start, the sender must mark every partition with MPI_Pready, MPI_Pready_range or MPI_Pready_list"

// partitionCause looks for a wait that depends on partitions that a stuck sender has not marked.
func (r *report) partitionCause() (cause, bool) {
	for _, rank := range r.Stuck {
		for _, need := range r.snapshot(rank).needs {
			if !need.Partitioned || need.Kind == NeedReceive || !r.isStuck(need.Peer) && !r.finalizing(need.Peer) {
				continue
			}
			for _, u := range r.snapshot(need.Peer).Unready {
				if u.Comm == need.Comm && u.Tag == need.Tag && (u.Peer == rank || need.Kind == NeedReady) {
					return cause{text: fmt.Sprintf("rank %d has not called MPI_Pready for %s of the %d in its send to rank %d, %s, on %s",
						need.Peer, u.missing(), u.Of, u.Peer, r.tagName(u.Tag), r.commName(u.Comm)),
						ranks: slices.Compact([]int{need.Peer, rank}), advice: advisePartitions}, true
				}
			}
		}
	}
	return cause{}, false
}

const adviseChannels = "a partitioned send matches only a partitioned receive with the same tag, in the order of their initialization, and both must be started"

// sameChannel reports whether two needs of a partitioned wait read the same, as those of its runs do.
func (n Need) sameChannel(other Need) bool {
	return other.Partitioned && n.Kind == other.Kind && n.Peer == other.Peer && n.Comm == other.Comm && n.Tag == other.Tag
}

func (u Unready) missing() string {
	text := inflect(u.Count, "partition ", "partitions ") + strings.ReplaceAll(strings.Trim(fmt.Sprint(u.Missing), "[]"), " ", ", ")
	if more := u.Count - len(u.Missing); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// describePartitioned goes on from "for".
func (r *report) describePartitioned(need Need) string {
	switch need.Kind {
	case NeedReady:
		return "its own MPI_Pready, " + r.tagName(need.Tag)
	case NeedReceive:
		return "a partitioned send to " + r.peerName(need.Peer) + ", " + r.tagName(need.Tag)
	}
	return "a partitioned message from " + r.peerName(need.Peer) + ", " + r.tagName(need.Tag)
}
