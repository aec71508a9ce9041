package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Lock is a lock on one rank's part of a window, held or awaited.
//
// A waiter does not know who is in its way, and what it knew would go stale. So each snapshot
// lists the locks that its own rank holds, and the monitor puts the two together.
type Lock struct {
	Target    int  `json:"target"`
	Exclusive bool `json:"exclusive,omitempty"`

	// Turn counts the exclusive requests that came before this one, if it is Placed in the queue.
	Turn   uint32 `json:"turn,omitempty"`
	Placed bool   `json:"placed,omitempty"`

	Blocked bool `json:"blocked,omitempty"` // the need's Peer is known to hold it up
}

// blocks reports whether a held lock must be released before the wanted one is granted.
func (held Lock) blocks(wanted Lock) bool {
	return held.Exclusive || wanted.Exclusive || wanted.Placed && int32(wanted.Turn-held.Turn) > 0
}

func (n Need) onWindow() bool {
	return n.Kind == NeedLock || n.Kind == NeedPost || n.Kind == NeedComplete
}

// withHolders returns the snapshots with each need for a lock made one for each known holder.
func withHolders(snapshots map[int]*Snapshot) map[int]*Snapshot {
	type place struct {
		window uint64
		target int
	}
	held := map[place][]Need{}
	for rank, s := range snapshots {
		for _, lock := range s.Locks {
			lock.Peer = rank
			at := place{lock.Comm, lock.Lock.Target}
			held[at] = append(held[at], lock)
		}
	}
	if len(held) == 0 {
		return snapshots
	}
	for _, holders := range held {
		slices.SortFunc(holders, func(a, b Need) int { return cmp.Compare(a.Peer, b.Peer) })
	}
	resolved := maps.Clone(snapshots)
	for rank, s := range snapshots {
		for i, w := range s.Waits {
			if len(w.Alternatives) != 1 || len(w.Alternatives[0]) != 1 || w.Alternatives[0][0].Kind != NeedLock {
				continue
			}
			var needs []Need
			need := w.Alternatives[0][0]
			for _, holder := range held[place{need.Comm, need.Lock.Target}] {
				if holder.Lock.blocks(need.Lock) {
					need.Peer, need.Lock.Blocked = holder.Peer, true
					needs = append(needs, need)
				}
			}
			if needs != nil {
				copied := *resolved[rank]
				copied.Waits = slices.Clone(copied.Waits)
				copied.Waits[i].Alternatives, resolved[rank] = [][]Need{needs}, &copied
			}
		}
	}
	return resolved
}

// describeWindowNeed says what is awaited, without naming the window.
func (r *report) describeWindowNeed(need Need) string {
	switch need.Kind {
	case NeedPost:
		return fmt.Sprintf(r.spell("rank %d to call MPI_Win_post"), need.Peer)
	case NeedComplete:
		return fmt.Sprintf(r.spell("rank %d to call MPI_Win_complete"), need.Peer)
	}
	text := fmt.Sprintf("a shared lock on rank %d", need.Lock.Target)
	if need.Lock.Exclusive {
		text = fmt.Sprintf("an exclusive lock on rank %d", need.Lock.Target)
	}
	if need.Lock.Blocked {
		text += fmt.Sprintf(" that rank %d holds", need.Peer)
	}
	return text
}

// windowCause explains a stall that passes through a lock, or an epoch between groups.
func (r *report) windowCause() (cause, bool) {
	advise := func(need Need) string {
		if need.Kind == NeedLock {
			return "unlock before waiting for another rank, and take several locks in the same order on every rank"
		}
		return "call MPI_Win_post before MPI_Win_start and MPI_Win_complete before MPI_Win_wait, with groups that name each other"
	}
	for _, rank := range r.Stuck {
		for _, need := range r.snapshot(rank).needs {
			if need.onWindow() && r.finalizing(need.Peer) {
				return cause{text: fmt.Sprintf("rank %d waits for %s, but rank %d %s", rank, r.describeWindowNeed(need), need.Peer, r.finalizeState(need.Peer)),
					ranks: []int{rank, need.Peer}, advice: advise(need)}, true
			}
		}
	}
	cycle := r.findCycle()
	start := slices.IndexFunc(cycle, func(l link) bool { return l.need.onWindow() })
	if start < 0 {
		return cause{}, false
	}
	const mostSteps = 3
	c := cause{advice: advise(cycle[start].need)}
	var steps []string
	for _, l := range slices.Concat(cycle[start:], cycle[:start]) {
		c.ranks = append(c.ranks, l.rank)
		if m := r.callOf(l.need); m != nil {
			steps = append(steps, fmt.Sprintf("rank %d waits for rank %d in %s", l.rank, l.peer, m.name))
		} else if l.need.onWindow() {
			steps = append(steps, fmt.Sprintf("rank %d waits for %s", l.rank, r.describeWindowNeed(l.need)))
		} else {
			steps = append(steps, describeLink(l, false))
		}
	}
	if c.text = strings.Join(steps, ", and "); len(steps) > mostSteps {
		c.text = fmt.Sprintf("%s, in a cycle: %s", steps[0], arrows(c.ranks))
	}
	return c, true
}
