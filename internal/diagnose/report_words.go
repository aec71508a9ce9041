package diagnose

// This file holds the report's ways to say numbers, lists and names.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const anyTag = -2

// plain returns a user's text with whatever a terminal would act on written out as an escape.
func plain(text string) string {
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// rankList says ranks that are in order: "rank 3", "ranks 0-2,5", "ranks 0,2,...,98".
func rankList(ranks []int) string {
	const mostRuns = 5
	if len(ranks) == 1 {
		return "rank " + strconv.Itoa(ranks[0])
	}
	var runs []string
	for len(ranks) > 0 && len(runs) < mostRuns {
		n := min(2, len(ranks))
		for n < len(ranks) && ranks[n]-ranks[n-1] == ranks[1]-ranks[0] {
			n++
		}
		switch {
		case n > 1 && ranks[1] == ranks[0]+1:
			runs = append(runs, fmt.Sprintf("%d-%d", ranks[0], ranks[n-1]))
		case n > 4:
			runs = append(runs, fmt.Sprintf("%d,%d,...,%d", ranks[0], ranks[1], ranks[n-1]))
		default:
			runs, n = append(runs, strconv.Itoa(ranks[0])), 1
		}
		ranks = ranks[n:]
	}
	text := "ranks " + strings.Join(runs, ",")
	if len(ranks) > 0 {
		text += fmt.Sprintf(" and %d more", len(ranks))
	}
	return text
}

// sortedSet puts ranks in order, each once.
func sortedSet(ranks []int) []int {
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

func inSortedSet(ranks []int, rank int) bool {
	_, found := slices.BinarySearch(ranks, rank)
	return found
}

// inflect chooses the word that goes with a count.
func inflect(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// ranksThat says ranks and a verb that agrees with them.
func ranksThat(ranks []int, one, many string) string {
	return rankList(ranks) + " " + inflect(len(ranks), one, many)
}

// byteSize is exact: it uses a larger unit only for a whole number of them.
func byteSize(n int) string {
	unit := inflect(n, "byte", "bytes")
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if n > 0 && n%1024 == 0 {
			n, unit = n/1024, larger
		}
	}
	return fmt.Sprintf("%d %s", n, unit)
}

func duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

func (r *report) tagName(tag int) string {
	if tag == anyTag {
		return r.spell("MPI_ANY_TAG")
	}
	return "tag " + strconv.Itoa(tag)
}

func (r *report) peerName(peer int) string {
	if peer == AnyRank {
		return r.spell("MPI_ANY_SOURCE")
	}
	return "rank " + strconv.Itoa(peer)
}

// A namedComm is a communicator with a label that no other in the report has.
type namedComm struct {
	Comm
	label string
}

// nameComms numbers the communicators that have no name, or share one.
func (r *report) nameComms() {
	r.comms = map[uint64]*namedComm{}
	var ids []uint64
	uses := map[string]int{}
	for _, rank := range r.ranks {
		for id, c := range r.Snapshots[rank].Comms {
			if known := r.comms[id]; known == nil {
				r.comms[id], ids = &namedComm{Comm: c}, append(ids, id)
			} else if known.Name == "" { // names are local, and may be given by only some members
				known.Name = c.Name
			}
		}
	}
	for _, c := range r.comms {
		uses[c.Name]++
	}
	slices.Sort(ids)
	number := 0
	for _, id := range ids {
		switch c := r.comms[id]; {
		case c.Noun != "" && c.Name != "":
			if c.label = plain(c.Noun) + " " + strconv.Quote(c.Name); uses[c.Name] > 1 {
				number++
				c.label += fmt.Sprintf(" #%d", number)
			}
		case c.Name == "MPI_COMM_SELF", c.Name == "MPI_COMM_WORLD" && uses[c.Name] == 1:
			c.label = c.Name
		case c.Name == "":
			number++
			c.label = fmt.Sprintf("%s #%d", cmp.Or(plain(c.Noun), "communicator"), number)
			members, remote := sortedSet(slices.Collect(c.Members.All())), sortedSet(slices.Collect(c.Senders.All()))
			if remote != nil {
				if remote[0] < members[0] {
					members, remote = remote, members
				}
				c.label = fmt.Sprintf("inter%s (%s with %s)", c.label, rankList(members), rankList(remote))
			} else if members != nil {
				c.label += " (" + rankList(members) + ")"
			}
		case uses[c.Name] > 1:
			number++
			c.label = fmt.Sprintf("%q #%d", c.Name, number)
		default:
			c.label = strconv.Quote(c.Name)
		}
	}
}

func (r *report) commName(id uint64) string {
	if c := r.comms[id]; c != nil {
		return c.label
	}
	return "a freed communicator"
}

// indexOf returns a rank's place in the list, or -1.
func (r Ranks) indexOf(rank int) int {
	before := 0
	for _, run := range r {
		if run.Stride != 0 && (rank-run.First)%run.Stride == 0 {
			if i := (rank - run.First) / run.Stride; i >= 0 && i < run.Count {
				return before + i
			}
		}
		before += run.Count
	}
	return -1
}
