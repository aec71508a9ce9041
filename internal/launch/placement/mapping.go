package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/highball-mpi/highball/internal/topology"
)

// mapProgram maps all the processes of one program.
func (j *job) mapProgram(program int) error {
	var err error
	switch j.Map.by {
	case mapByRankfile:
		err = j.mapPins(program)
	case mapInSequence:
		err = j.mapSequence(program)
	default:
		err = j.mapOverHosts(program)
	}
	// A span, and -N with slots, are held only to the sum of the hosts' slots.
	over := j.oversubscribed()
	if err != nil || over == nil || j.Oversubscribe || j.Map.by == mapBySlot || j.Map.by == mapByObject && j.Map.span {
		return err
	}
	return fmt.Errorf("%s would have %s, but has %s%s", over.Name, counted(len(over.processes), "rank"), counted(over.Slots, "slot"), allowIt)
}

const allowIt = "; --oversubscribe allows more ranks than slots"

// oversubscribed returns a host with more processes than slots, if there is one.
func (j *job) oversubscribed() *node {
	if i := slices.IndexFunc(j.used, func(n *node) bool { return n.free() < 0 }); i >= 0 {
		return j.used[i]
	}
	return nil
}

func (j *job) mapOverHosts(program int) error {
	nodes := j.candidates(program)
	if len(nodes) == 0 {
		if j.NoLocal && !slices.ContainsFunc(j.hostsOf(program), func(n *node) bool { return !n.Local }) {
			return errors.New("nolocal leaves no host to run on")
		}
		return fmt.Errorf("no slot is left for program %d%s", program+1, allowIt)
	}
	count := j.Counts[program]
	if j.Map.by == mapByPattern {
		return j.mapPattern(program, nodes, count)
	}
	free := freeSlots(nodes)
	if count == 0 {
		count = j.defaultCount(nodes)
	}
	if count > free && !j.Oversubscribe {
		return fmt.Errorf("%s asked for, but the hosts have %s free%s", counted(count, "rank"), counted(free, "slot"), allowIt)
	}
	if err := j.admit(count); err != nil {
		return err
	}
	d := dealer{j, program, nodes, count}
	switch {
	case j.Map.by == mapBySlot:
		d.bySlot()
	case j.Map.by == mapByNode:
		d.byNode(count > free)
	case j.Map.by == mapInBlocks:
		d.inBlocks()
	case j.Map.span:
		d.spanning()
	default:
		d.byObject()
	}
	return nil
}

// hostsOf returns a program's hosts in the job's order, except that for Open MPI 4 the local one leads.
func (j *job) hostsOf(program int) []*node {
	nodes := slices.Clone(j.nodes)
	if program < len(j.Hosts) && len(j.Hosts[program]) > 0 {
		nodes = nodes[:0]
		for _, host := range slices.Sorted(slices.Values(j.Hosts[program])) {
			nodes = append(nodes, j.nodes[host])
		}
	}
	if i := slices.IndexFunc(nodes, func(n *node) bool { return n.Local }); i > 0 && !j.modern {
		return slices.Concat(nodes[i:i+1], nodes[:i], nodes[i+1:])
	}
	return nodes
}

// candidates returns the hosts that can take a program, starting where the last one did.
// If that host is full, the start is the next with room, or else the least overfull.
func (j *job) candidates(program int) []*node {
	nodes := slices.DeleteFunc(j.hostsOf(program), func(n *node) bool {
		return j.NoLocal && n.Local || n.free() <= 0 && !j.Oversubscribe
	})
	if len(nodes) == 0 {
		return nil
	}
	nodes = rotate(nodes, max(0, slices.Index(nodes, j.resume)))
	start := slices.IndexFunc(nodes, func(n *node) bool { return n.free() > 0 })
	if start < 0 {
		start = 0
		if nodes[len(nodes)-1].free() > nodes[0].free() {
			for i, n := range nodes {
				if n.free() >= nodes[start].free() {
					start = i
				}
			}
		}
	}
	j.resume = nodes[start]
	return rotate(nodes, start)
}

func rotate(nodes []*node, start int) []*node { return slices.Concat(nodes[start:], nodes[:start]) }

// defaultCount is one rank for each free slot, and for Open MPI 5 no more than pe= leaves CPUs for.
func (j *job) defaultCount(nodes []*node) (count int) {
	if !j.modern || j.CPUsPerRank <= 1 {
		return freeSlots(nodes)
	}
	for _, n := range nodes {
		fit := 0
		for _, object := range n.Objects[j.Map.level] {
			fit += n.Count(j.cpuLevel(), object) / j.CPUsPerRank
		}
		count += max(0, min(n.free(), fit))
	}
	return count
}

func freeSlots(nodes []*node) (free int) {
	for _, n := range nodes {
		free += max(0, n.free())
	}
	return free
}

func (j *job) patternRoom(nodes []*node) (room int) {
	for _, n := range nodes {
		room += j.Map.count * len(n.Objects[j.Map.level])
	}
	return room
}

// mapPattern puts the same number of processes on each object, until there are enough.
func (j *job) mapPattern(program int, nodes []*node, count int) error {
	room := j.patternRoom(nodes)
	if count == 0 && j.patternFillsSlots() {
		count = freeSlots(nodes)
	}
	if count > room {
		return fmt.Errorf("%s asked for, but at %d for each %s there is room for %d", counted(count, "rank"), j.Map.count, j.Map.level, room)
	}
	count = cmp.Or(count, room)
	if err := j.admit(count); err != nil {
		return err
	}
	d := dealer{j, program, nodes, count}
	for _, n := range nodes {
		for _, object := range n.Objects[j.Map.level] {
			take := j.Map.count
			if j.modern && !j.Oversubscribe { // Open MPI 5 moves on from a host that is full
				if need := take * max(1, j.CPUsPerRank); j.Map.level != topology.Host && need > n.Count(j.cpuLevel(), object) {
					return fmt.Errorf("a %s of %s has fewer than the %s that the pattern needs", j.Map.level, n.Name, counted(need, j.cpuLevel()))
				}
				take = min(take, n.free())
			}
			d.give(n, object, take)
		}
	}
	if d.left > 0 {
		return fmt.Errorf("at %d for each %s, the hosts' slots take only %d of %s%s", j.Map.count, j.Map.level, count-d.left, counted(count, "rank"), allowIt)
	}
	return nil
}
