package diagnose

// This file holds what a report says of queues, credits and rails.

import (
	"fmt"
	"strings"
)

// laggingLinks yields the links between stuck ranks on which something has yet to arrive.
func (r *report) laggingLinks(yield func(from int, p Peer) bool) {
	for _, rank := range r.Stuck {
		for _, p := range r.snapshot(rank).Peers {
			if r.isStuck(p.Rank) && (p.Busy || p.Sent != r.snapshot(p.Rank).peer(rank).Received) && !yield(rank, p) {
				return
			}
		}
	}
}

func (r *report) undelivered() string {
	for from, p := range r.laggingLinks {
		return fmt.Sprintf("what rank %d sent to rank %d has not arrived", from, p.Rank)
	}
	return "something that was sent among " + rankList(r.Stuck) + " has not arrived"
}

// stalledLinks describes both ends of the first few lagging links.
func (r *report) stalledLinks() (lines []string) {
	const mostLinks = 4
	shown := map[[2]int]bool{}
	for from, p := range r.laggingLinks {
		pair := [2]int{min(from, p.Rank), max(from, p.Rank)}
		if !shown[pair] && len(shown) < mostLinks {
			lines = append(lines, fmt.Sprintf("link: rank %d %s", from, describePeer(p)),
				fmt.Sprintf("      rank %d %s", p.Rank, describePeer(r.snapshot(p.Rank).peer(from))))
		}
		shown[pair] = true
	}
	if len(shown) > mostLinks {
		lines = append(lines, fmt.Sprintf("link: and %d more", len(shown)-mostLinks))
	}
	return lines
}

func describePeer(p Peer) string {
	text := fmt.Sprintf("to rank %d: sent %d, received %d, credit %s, window %s", p.Rank, p.Sent, p.Received, byteSize(p.Credit), byteSize(p.Share))
	if p.Queued > 0 {
		text += fmt.Sprintf(", %d queued", p.Queued)
	}
	if p.Open > 0 {
		text += fmt.Sprintf(", %d open", p.Open)
	}
	if p.Busy {
		text += ", busy"
	}
	if p.Link != "" {
		text += "; " + plain(p.Link)
	}
	return text
}

func (r *report) writeDetails(text *strings.Builder) {
	for _, rank := range r.ranks {
		s := r.Snapshots[rank]
		fmt.Fprintf(text, "\nrank %d: %s, %s of CPU\n", rank, process(s.PID, s.Host), duration(s.CPU))
		fmt.Fprintf(text, "  budget      holds %s of %s (at first %s, at most %s)\n",
			byteSize(s.Held), byteSize(s.Budget), byteSize(s.FirstBudget), byteSize(s.BudgetCap))
		list := func(heading string, need Need) {
			if !s.Finalizing {
				fmt.Fprintf(text, "  %-11s%s\n", heading, r.describeNeed(s, need, true, false))
			}
		}
		for _, need := range s.needs {
			list("awaits", need)
		}
		for _, need := range s.Steps {
			list("has begun", need)
		}
		for _, need := range s.Others {
			list("has open", need)
		}
		for _, m := range s.Unreceived {
			what := r.tagName(m.Tag)
			if m.Collective != nil {
				what = "part of a collective"
			}
			count := max(m.Count, 1)
			fmt.Fprintf(text, "  unreceived  %d %s %s from rank %d, %s, on %s\n",
				count, inflect(count, "message of", "messages, the first of"), byteSize(m.Size), m.Peer, what, r.commName(m.Comm))
		}
		for _, p := range s.Peers {
			fmt.Fprintf(text, "  link        %s\n", describePeer(p))
		}
	}
}
