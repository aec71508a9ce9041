// Package progtest draws random correct MPI programs, plays them on real processes, and checks
// all that they can see: data, statuses, the order of matching, and what each completion call says.
//
// # Why a program is correct
//
// A program is a list of steps, which all ranks go through in order, each doing its part. A part
// starts operations, and may leave their requests open for many steps. A rank waits only for
// operations of earlier steps, or for those of this step that need nothing more from it. So the
// earliest step that some rank has not left can always go on, with no buffering.
//
// A few steps keep a rank out of MPI until a peer is done. They rely on more than the standard
// promises: that a rank answers while it computes.
package progtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Config says which program to draw.
type Config struct {
	Seed         uint64
	Ranks, Steps int

	// LongestPause bounds the time for which a rank computes before a step. 0 means 3 ms.
	LongestPause time.Duration

	// Blocking leaves out polling, and ranks that watch each other from outside MPI.
	Blocking bool

	// LoseMessage makes the program wrong: the send for one receive is left out.
	LoseMessage bool

	// Windows adds one-sided requests. Each engine needs an rma.Service.
	Windows bool

	// Directory, if not empty, adds requests on a file there. Only with Goroutines are there
	// any of those that run on a goroutine of their own, which the simulator can't schedule.
	Directory  string
	Goroutines bool
}

// A Program can be played once.
type Program struct {
	config  Config
	players []*player

	// A calm program is like most real ones: short plain messages, and waits rather than polls.
	// Only that keeps an engine on its quickest paths for long.
	calm bool

	communicators []*communicator // the world first
	slots         int             // how many persistent requests and regions there are
	regions       []*region
	windowWords   int // in each rank's part
	fileBytes     int
}

// An action is one piece of a rank's part in a step.
type action struct {
	step int
	name string // the step's
	do   func(*player)
}

// A generator draws a program. Each has a style of its own, since some faults show only while
// nothing else is going on, and others only in a crowd of requests.
type generator struct {
	*Program
	chance
	step int
	name string

	sizeBits int      // messages have fewer than 1<<sizeBits bytes
	repeats  []func() // each draws one more round on something that lasts, like a persistent request
	lastTag  int
}

type stepKind struct {
	name string
	draw func(*generator)
}

var everydaySteps = []stepKind{{"in order", (*generator).inOrder}, {"exchange", (*generator).exchange}}

func (c Config) stepKinds() []stepKind {
	kinds := []stepKind{
		{"shuffled", (*generator).shuffled}, {"any source", (*generator).anySource}, {"null process", (*generator).nullProcess},
		{"cancelled sends", (*generator).cancelSends}, {"cancelled receive", (*generator).cancelReceive},
		{"persistent", (*generator).persistent}, {"partitioned", (*generator).partitioned},
		{"collective", (*generator).collective}, {"idup", (*generator).idup},
		{"generalized", (*generator).generalized}, {"flush", (*generator).flush}, {"tight buffer", (*generator).tightBuffer},
	}
	if kinds = append(kinds, everydaySteps...); !c.Blocking {
		kinds = append(kinds, stepKind{"sender away", (*generator).senderAway}, stepKind{"receiver away", (*generator).receiverAway},
			stepKind{"polling elsewhere", (*generator).pollElsewhere})
	}
	if c.Windows {
		kinds = append(kinds, stepKind{"window", (*generator).windowRegion})
	}
	if c.Directory != "" {
		kinds = append(kinds, stepKind{"file", (*generator).fileRegion})
	}
	return kinds
}

// Generate draws a program.
func Generate(config Config) *Program {
	if config.LongestPause == 0 {
		config.LongestPause = 3 * time.Millisecond
	}
	g := &generator{Program: &Program{config: config}, chance: newChance(config.Seed, 4), lastTag: sharedTags}
	g.sizeBits, g.calm = pick(g.chance, 5, 10, 18, 18, 18), g.oneIn(3)
	mostOpen := pick(g.chance, 0, 2, 8, 64)
	if g.calm {
		g.sizeBits, mostOpen = 6, 2+mostOpen
	}
	for rank := range config.Ranks {
		g.players = append(g.players, &player{Program: g.Program, chance: newChance(config.Seed, uint64(100+rank)), rank: rank, mostOpen: mostOpen})
	}
	g.firstCommunicators()

	kinds := config.stepKinds()
	g.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	if kinds = kinds[:pick(g.chance, 3, 6, len(kinds))]; g.calm {
		kinds = append(kinds[:2], everydaySteps...)
	}
	lostAt := g.IntN(config.Steps)
	for g.step = range config.Steps {
		switch {
		case config.LoseMessage && g.step == lostAt:
			g.draw(stepKind{"lost message", (*generator).lostMessage})
		case len(g.repeats) > 0 && g.oneIn(4):
			g.draw(stepKind{"another round", func(g *generator) { pick(g.chance, g.repeats...)() }})
		default:
			g.draw(pick(g.chance, kinds...))
		}
	}
	return g.Program
}

func (g *generator) draw(kind stepKind) {
	if g.name = kind.name; g.oneIn(6) {
		pause := time.Duration(g.Int64N(int64(g.config.LongestPause)))
		g.on(g.IntN(g.config.Ranks), func(p *player) { p.compute(pause) })
	}
	kind.draw(g)
}

// on adds to the part of a rank of the world.
func (g *generator) on(rank int, do func(*player)) {
	g.players[rank].script = append(g.players[rank].script, action{g.step, g.name, do})
}

// repeatable draws a first round now, and lets later steps draw more.
func (g *generator) repeatable(round func()) {
	g.repeats = append(g.repeats, round)
	round()
}

// size draws a number below 1<<sizeBits, most often a small one.
func (g *generator) size() int { return g.IntN(1 << g.IntN(g.sizeBits+1)) }

// sharedTags is how many tags all steps use. The rest are given out once.
const sharedTags = 3

func (g *generator) uniqueTag() int {
	g.lastTag++
	return g.lastTag
}

// Err returns the first thing that went wrong on each rank, and where those are that have not
// finished. No rank may be running.
func (p *Program) Err() error {
	var all []error
	for _, pl := range p.players {
		if all = append(all, pl.err); !pl.finished {
			all = append(all, fmt.Errorf("%s: never got past %s", pl.place(), pl.doing()))
		}
	}
	return errors.Join(all...)
}

type chance struct{ *rand.Rand }

func newChance(seed, stream uint64) chance { return chance{rand.New(rand.NewPCG(seed, stream))} }

func (c chance) oneIn(n int) bool { return c.IntN(n) == 0 }

func pick[T any](c chance, choices ...T) T { return choices[c.IntN(len(choices))] }
