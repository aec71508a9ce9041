package coll

// A planner answers by a network's model. Programs repeat a few calls, so it keeps its latest answers.
type planner struct {
	network Network
	answers [4]answer
	oldest  int
}

type answer struct {
	problem problem // no real one is zero, since a team has a size
	best    option
}

// best is [Network.best]. The result is good until the next call.
func (p *planner) best(asked problem) *option {
	for i := range p.answers {
		if known := &p.answers[i]; known.problem == asked {
			return &known.best
		}
	}
	fresh := &p.answers[p.oldest]
	*fresh, p.oldest = answer{asked, p.network.best(asked)}, (p.oldest+1)%len(p.answers)
	return &fresh.best
}
