package coll

import (
	"cmp"
	"errors"

	"github.com/highball-mpi/highball/internal/p2p"
)

// Members numbers the processes of a team.
type Members interface {
	// Process returns the process id of the member with the given rank.
	Process(rank int) int
}

// A Team is the collective side of one communicator. It is a few words, meant to be held by value,
// and must not be copied once used.
type Team struct {
	runner     *Runner
	roster     *roster
	context    uint64
	rank, size int32
	// Ranks make their calls in one order, so these agree everywhere and serve as tags. Once there is
	// a node group, it counts the calls instead. Non-blocking calls are counted apart: programs start
	// one before a barrier on some ranks and after it on others, as other MPIs let them.
	calls, started, prepared uint32

	performed uint8      // calls of Perform, as far as callsBeforeShm
	oneHost   bool       // known once it has asked for shared memory
	shm       *nodeGroup // if the whole team is one node group
	node      *nodeGroup // else this rank's, for the phases within it
}

// A persistent collective keeps its tag for as long as it lives, so it draws from a range that
// the tags of other calls do not reach when they wrap round.
const (
	persistentTag  = 1 << 30
	nonBlockingTag = 1 << 29
	sequenceMask   = nonBlockingTag - 1
)

// NewTeam returns the team in which this process has the given rank. No other traffic may use
// context. If members is nil, ranks are process ids.
func (r *Runner) NewTeam(context uint64, rank, size int, members Members) Team {
	return Team{runner: r, roster: &roster{members: members}, context: context, rank: int32(rank), size: int32(size)}
}

// Dup returns a team of the same members with another context. It needs no lock.
func (t *Team) Dup(context uint64) Team {
	return Team{runner: t.runner, roster: t.roster, context: context, rank: t.rank, size: t.size}
}

// Perform is [Team.Run] for a caller that does not hold the engine's lock. It works in shared
// memory where it can. If a user's operation panics, the lock is left free.
func (t *Team) Perform(c *Call) error {
	if g := t.shm; g != nil {
		g.enter(c.signature(blocking))
		if err := g.perform(c); err == nil || !errors.Is(err, errUseMessages) {
			return err
		}
	}
	return t.performByMessages(c)
}

// Barrier is Perform for a barrier, which needs no Call on shared memory.
func (t *Team) Barrier() error {
	if g := t.shm; g != nil {
		g.enter(barrierSignature)
		return g.barrierShm()
	}
	return t.performByMessages(&Call{Kind: Barrier})
}

func (t *Team) performByMessages(c *Call) error {
	e, signature := t.runner.engine, t.signature(c, blocking)
	ring := c.Kind == Allreduce && suitsRing(c, int(t.size))
	e.Lock()
	var id callID
	if g := t.shm; g != nil { // the node group has counted the call, and left it to messages
		id = t.note(g.calls, signature)
	} else {
		id = t.enter(signature)
	}
	// Agreeing on shared memory takes every rank, which a neighbour collective should not wait for.
	if t.performed < callsBeforeShm && t.size > 1 && !t.isInter() && !c.Kind.AmongNeighbours() {
		if t.performed++; t.performed == callsBeforeShm || ring {
			t.performed = callsBeforeShm
			if err := t.setUpShm(id); err != nil {
				e.Unlock()
				return err
			}
		}
	}
	a := t.choose(c)
	if ring && t.oneHost && t.roster.hierarchy == nil {
		// Whether such a team gets shared memory depends on what else is in the arena, and a result's bits
		// must not. Of the algorithms, only the ring combines in another order than shared memory does.
		a = allreduceHalving
	}
	s := t.schedule(c, a, id)
	s.node = t.node
	err := s.run()
	e.Unlock()
	return err
}

// Run performs a collective by messages and waits for it.
// After an error, such as truncation, it still does its part for the other ranks, and returns
// the first. It does not keep c.
func (t *Team) Run(c *Call) error {
	return t.schedule(c, t.choose(c), t.enter(t.signature(c, blocking))).run()
}

// Start begins a collective. It makes r active and completes it, perhaps before returning, with
// any error in r.Status.Err. It copies *c, but not the layouts.
func (t *Team) Start(r *p2p.Request, c *Call) {
	t.schedule(c, t.choose(c), t.enterNonBlocking(c)).start(r)
}

func (t *Team) enterNonBlocking(c *Call) callID {
	t.started++
	id := callID{nonBlockingTag | int32(t.started&sequenceMask), t.signature(c, nonBlocking)}
	t.runner.note(t.context, t.source(t.rank), id)
	return id
}

// A Persistent is a collective that can be started many times. It holds nothing that needs freeing.
type Persistent struct {
	team      *Team
	call      Call
	algorithm algorithm
	id        callID
}

// Prepare sets up a persistent collective, without communicating. Ranks must prepare theirs in
// the same order, and may then start them in any. It copies *c, but not the layouts.
func (t *Team) Prepare(c *Call) *Persistent {
	t.prepared++
	id := t.enter(t.signature(c, persistent))
	id.tag = persistentTag | int32(t.prepared&sequenceMask)
	t.runner.note(t.context, t.source(t.rank), id)
	return &Persistent{t, *c, t.choose(c), id}
}

// Start is like [Team.Start]. The previous run must have completed on this rank.
func (p *Persistent) Start(r *p2p.Request) {
	p.team.schedule(&p.call, p.algorithm, p.id).start(r)
}

func (t *Team) choose(c *Call) algorithm {
	if t.isInter() {
		return chooseAcross(c)
	}
	return t.chooseWithin(c)
}

// chooseWithin returns the algorithm for a call among the local group.
func (t *Team) chooseWithin(c *Call) algorithm {
	if c.Kind.AmongNeighbours() {
		return neighbourExchange
	}
	rank, size, chunk, h := int(t.rank), int(t.size), t.runner.chunk, t.hierarchy()
	if h != nil {
		if a := h.choose(c, rank, size, chunk, t.planner()); a != nil {
			return a
		}
	}
	if p := t.planner(); p != nil {
		if a := p.best(problemOf(c, rank, size, chunk)).algorithm; a != nil {
			return a
		}
	}
	return chooseFlat(c, rank, size, chunk)
}

// planner returns nil for a team whose choices do not come from the model.
func (t *Team) planner() *planner {
	if t.roster.modelled {
		return &t.runner.planner
	}
	return nil
}

// hierarchy returns nil for a flat team.
func (t *Team) hierarchy() *hierarchy {
	if !t.roster.surveyed {
		t.survey()
	}
	return t.roster.hierarchy
}

// enter counts a call that goes by messages.
func (t *Team) enter(signature Signature) callID {
	if g := cmp.Or(t.shm, t.node); g != nil {
		g.enter(signature)
		return t.note(g.calls, signature)
	}
	t.calls++
	return t.note(uint64(t.calls), signature)
}

func (t *Team) note(calls uint64, signature Signature) callID {
	id := callID{int32(calls & sequenceMask), signature}
	t.runner.note(t.context, t.source(t.rank), id)
	return id
}

// schedule returns a schedule that runs a over the whole team.
func (t *Team) schedule(c *Call, a algorithm, id callID) *schedule {
	s := t.runner.acquire()
	s.team, s.callID, s.algorithm = t, id, a
	s.call, s.openLimit = *c, t.runner.openLimit
	s.view.rank, s.view.size, s.view.teamRanks.count = int(t.rank), int(t.size), 0
	return s
}
