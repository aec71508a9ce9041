package coll

import "github.com/highball-mpi/highball/internal/topology"

// A roster is who is in a team, and how they are arranged. Duplicates share one.
type roster struct {
	members    Members
	hierarchy  *hierarchy // nil if it would have one level
	surveyed   bool       // hierarchy and spansHosts are known
	spansHosts bool
	modelled   bool // it spans hosts of one job, so all members have the same Network

	remoteSize int32 // of an intercommunicator's other group, and else 0
	// In an intercommunicator of several jobs, envelopes name a member by its rank plus this. It is 0 in one job.
	localName, remoteName int32

	neighbourhood *Neighbourhood // nil without a process topology
}

// A hierarchy is one rank's path through the nested groups of its team.
type hierarchy struct {
	host  group      // the team's ranks on this host
	hosts *hostTable // nil if there is no other

	tiers []tier // from this rank's smallest group up to the whole team
	// ordered stands in for tiers where operands must stay in rank order, unless tiers keep it.
	// If it is nil too, only a flat algorithm will do.
	ordered     []tier
	inRankOrder bool

	// node is the largest of this rank's groups that could be a node group, and nodeTiers the tiers within it.
	node      *group
	nodeTiers int
}

// A tier is where the parts of one group meet, each through its leader.
type tier struct {
	leaders rankList           // the first rank of each part
	own     int                // this rank's part
	partOf  func(rank int) int // -1 outside the group
}

// survey works out the team's hierarchy. It needs no messages: ranks of one host see the same
// groups within it, and all that concerns other hosts follows from Machine.HostOf.
func (t *Team) survey() {
	r, m := t.roster, t.runner.machine
	r.surveyed = true
	rank, size := int(t.rank), int(t.size)
	// Jobs know nothing of each other's bindings, and share no memory.
	for other := 0; other < size && !r.spansHosts; other++ {
		r.spansHosts = r.process(other) >= t.runner.engine.Size()
	}
	if m.HostOf == nil || r.spansHosts {
		return
	}
	hostOf := func(rank int) int { return m.HostOf(r.process(rank)) }
	for other, here := 1, hostOf(0); other < size && !r.spansHosts; other++ {
		r.spansHosts = hostOf(other) != here
	}
	r.modelled = r.spansHosts && m.Network.known()
	if m.PlaceOf == nil || size <= 2 {
		return
	}
	hosts, local := newHostTable(rank, size, hostOf)
	if hosts.leaders.count == size {
		return
	}
	host := newGroup(local, func(rank int) topology.Place { return m.PlaceOf(r.process(rank)) })
	switch {
	case r.spansHosts:
		r.hierarchy = newHierarchy(rank, host, hosts)
	case len(host.parts) < size:
		r.hierarchy = newHierarchy(rank, host, nil)
	}
}

func (r *roster) process(rank int) int {
	if r.members == nil {
		return rank
	}
	return r.members.Process(rank)
}

func newHierarchy(rank int, host group, hosts *hostTable) *hierarchy {
	h := &hierarchy{host: host, hosts: hosts, inRankOrder: host.inRankOrder()}
	h.tiers = tiersOf(&h.host, rank)
	h.node, h.nodeTiers = &h.host, len(h.tiers)
	for len(h.node.ranks) > maxNodeGroup {
		h.node, h.nodeTiers = &h.node.parts[h.node.partOf(rank)], h.nodeTiers-1
	}
	if hosts == nil {
		return h
	}
	h.tiers = append(h.tiers, hosts.tier)
	switch {
	case !hosts.inRankOrder:
		h.inRankOrder = false
	case !h.inRankOrder:
		// Other hosts can't know of this, so their leaders must still find one here.
		h.ordered = append(tiersOf(new(flatGroup(host.ranks)), rank), hosts.tier)
	}
	return h
}

// tiersOf returns the tiers of g and of the groups within it that hold rank, smallest first.
func tiersOf(g *group, rank int) []tier {
	if g.parts == nil {
		return nil
	}
	t := tier{leaders: listOf(make([]int, len(g.parts))), own: g.partOf(rank), partOf: g.partOf}
	for i, part := range g.parts {
		t.leaders.table[i] = part.ranks[0]
	}
	return append(tiersOf(&g.parts[t.own], rank), t)
}

// permutes reports whether the tiers would combine a call's operands in an order that it forbids.
func (h *hierarchy) permutes(c *Call) bool {
	return !h.inRankOrder && (c.Kind == Reduce || c.Kind == Allreduce) && !c.Op.Commutative()
}
