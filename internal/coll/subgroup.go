package coll

// A Subgroup is those of a team's ranks that are making a communicator, and have none of their own yet.
type Subgroup struct {
	Ranks []int // in the team; nil for all of them
	Rank  int   // this process's, in the subgroup
	Tag   int   // tells apart the subgroups that may be at work together
}

// RunAmong is [Team.Run] within a subgroup, in whose ranks the call's root and blocks are counted. The
// algorithm is a flat one, and the call is not numbered, so the team's context must carry no others.
func (t *Team) RunAmong(g Subgroup, c *Call) error {
	ranks := rankList{stride: 1, count: int(t.size)}
	if g.Ranks != nil {
		ranks = listOf(g.Ranks)
	}
	return t.runAmong(ranks, g.Rank, c, chooseFlat(c, g.Rank, ranks.count, t.runner.chunk), callID{int32(g.Tag), c.signature(blocking)})
}

func (t *Team) runAmong(ranks rankList, own int, c *Call, a algorithm, id callID) error {
	s := t.schedule(c, a, id)
	s.view = s.view.among(ranks, own)
	return s.run()
}

// Name returns the name in C of the blocking call.
func (k Kind) Name() string { return (&Call{Kind: k}).signature(blocking).Name() }
