package diagnose

import (
	"fmt"
	"slices"
)

const mostNearMisses = 3

// An unreceived is a message that its receiver has not asked for.
type unreceived struct {
	from, to int
	comm     uint64
	tag      int
	blocked  bool // its sender is waiting for the receive
}

// An unreceivedIndex finds those that a waiting receive may have been meant for.
type unreceivedIndex struct {
	byReceiver map[int][]unreceived
	byEnvelope map[unreceived]unreceived // with no receiver in the key
}

// hints returns the near misses, or else what usually mends the cause.
func (r *report) hints() (hints []string) {
	switch r.Kind {
	case Buffering, Undelivered:
		return nil
	case OutOfBudget:
		return []string{"post the receives before the sends, or allow more memory with --mca unexpected_cap SIZE"}
	}
	if r.cause.ours {
		return nil
	}
	all := r.indexUnreceived()
	var others []int
	for _, rank := range slices.Concat(r.cause.ranks[:min(1, len(r.cause.ranks))], r.Stuck) {
		hint := r.nearMiss(r.snapshot(rank), all)
		switch {
		case hint == "" || slices.Contains(hints, hint):
		case len(hints) < mostNearMisses:
			hints = append(hints, hint)
		default:
			others = append(others, rank)
		}
	}
	if others != nil {
		hints = append(hints, ranksThat(others, "has a near miss too", "have near misses too"))
	}
	if hints == nil && r.cause.advice != "" {
		hints = []string{r.spell(r.cause.advice)}
	}
	return hints
}

func (r *report) indexUnreceived() unreceivedIndex {
	all := unreceivedIndex{map[int][]unreceived{}, map[unreceived]unreceived{}}
	add := func(s unreceived) {
		all.byReceiver[s.to] = append(all.byReceiver[s.to], s)
		key := unreceived{from: s.from, comm: s.comm, tag: s.tag}
		if _, known := all.byEnvelope[key]; !known {
			all.byEnvelope[key] = s
		}
	}
	for _, rank := range r.ranks {
		for _, need := range r.Snapshots[rank].needs {
			if need.Kind == NeedReceive && need.Collective == nil && !need.Partitioned {
				add(unreceived{rank, need.Peer, need.Comm, need.Tag, true})
			}
		}
	}
	for _, rank := range r.ranks {
		for _, m := range r.Snapshots[rank].Unreceived {
			if m.Collective == nil && !m.Partitioned {
				add(unreceived{m.Peer, rank, m.Comm, m.Tag, false})
			}
		}
	}
	return all
}

// nearMiss describes the message that comes closest to one that the rank waits for.
func (r *report) nearMiss(s *Snapshot, all unreceivedIndex) string {
	const mostTried = 32
	tried := 0
	for _, need := range s.needs {
		if tried++; tried > mostTried || s.Finalizing {
			break
		}
		if need.Partitioned {
			if need.Kind == NeedReady || r.cause.advice == advisePartitions {
				return ""
			}
			return adviseChannels
		}
		if need.Kind != NeedMessage || need.Collective != nil {
			continue
		}
		best, least := unreceived{}, farOff
		for _, m := range all.byReceiver[s.Rank] {
			if d := missBy(need, m); d > 0 && d < least {
				best, least = m, d
			}
		}
		if least < farOff {
			return r.describeMiss(need, best)
		}
		if m, ok := all.byEnvelope[unreceived{from: need.Peer, comm: need.Comm, tag: need.Tag}]; ok && m.to != s.Rank {
			verb := "sent"
			if m.blocked {
				verb = "is sending"
			}
			return fmt.Sprintf("rank %d %s a message with %s to rank %d, which has not received it; was it meant for rank %d?",
				m.from, verb, r.tagName(m.tag), m.to, s.Rank)
		}
	}
	return ""
}

// The ways to miss, weighed so that a message from another source must be right in all else.
const (
	otherTag    = 2
	otherComm   = 3
	otherSource = 4
	farOff      = otherSource + otherTag
)

func missBy(need Need, m unreceived) (distance int) {
	if need.Tag != anyTag && need.Tag != m.tag {
		distance += otherTag
	}
	if need.Comm != m.comm {
		distance += otherComm
	}
	if need.Peer != AnyRank && need.Peer != m.from {
		distance += otherSource
	}
	return distance
}

func (r *report) describeMiss(need Need, m unreceived) string {
	text := fmt.Sprintf("rank %d holds an unreceived message from rank %d with %s", m.to, m.from, r.tagName(m.tag))
	if m.blocked {
		text = fmt.Sprintf("rank %d is sending rank %d a message with %s", m.from, m.to, r.tagName(m.tag))
	}
	switch missBy(need, m) {
	case otherTag:
		return fmt.Sprintf("%s, but the receive is for %s", text, r.tagName(need.Tag))
	case otherSource:
		return fmt.Sprintf("%s, but the receive is for one from rank %d", text, need.Peer)
	}
	return fmt.Sprintf("%s on %s, but the receive is on %s", text, r.commName(m.comm), r.commName(need.Comm))
}
