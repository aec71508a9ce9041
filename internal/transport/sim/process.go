package sim

import (
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A Process is one simulated process. It is also the transport of a machine with links alone.
type Process struct {
	world               *World
	id                  int
	program, background *actor

	// A coroutine that is suspended with the engine's lock keeps the other from running.
	holder, heldUp *actor

	links       map[int]transport.Link // outgoing, by peer
	incoming    []*link                // those with frames on their way here
	roomAt      []time.Duration        // when news of room, or of a pipe, comes
	wakeAt      []time.Duration
	sleepsEnded transport.Ticket

	host *hostTransport // nil without shared memory

	bundles []*bundle
	watched bool // the background goroutine will be woken, unless a poll comes first
}

// Start gives the process its program and its background goroutine.
func (p *Process) Start(program, background func()) {
	p.program, p.background = p.world.spawn(p, program), p.world.spawn(p, background)
}

// Compute passes time outside the engine, without its lock.
func (p *Process) Compute(d time.Duration) { p.restUnlocked(p.world.now+d, nothing) }

// Links returns how many peers the process has had to do with.
func (p *Process) Links() int { return len(p.links) }

func (p *Process) restLocked(until time.Duration, awaits event) {
	p.holder = p.world.running
	p.world.suspend(until, awaits)
}

func (p *Process) restUnlocked(until time.Duration, awaits event) {
	p.letGo()
	p.world.suspend(until, awaits)
}

func (p *Process) letGo() {
	if p.heldUp != nil {
		p.world.resumeBy(p.heldUp, p.world.now)
	}
	p.holder, p.heldUp = nil, nil
}

// expect resumes the coroutines that await an event, when it comes.
func (p *Process) expect(e event, at time.Duration) {
	if p.host != nil {
		p.host.network.expect(e, at)
		return
	}
	for _, a := range []*actor{p.program, p.background} {
		if a.awaits == e {
			p.world.resumeBy(a, at)
		}
	}
}

func (p *Process) nextNews() time.Duration {
	at := never
	for _, l := range p.incoming {
		at = min(at, l.frames[0].arrives)
	}
	for _, room := range p.roomAt {
		at = min(at, room)
	}
	return at
}

// due removes the times that have come, and reports whether there were any.
func (p *Process) due(times *[]time.Duration) bool {
	before := len(*times)
	*times = slices.DeleteFunc(*times, func(at time.Duration) bool { return at <= p.world.now })
	return len(*times) < before
}

// Link returns the path to a peer.
func (p *Process) Link(peer int) transport.Link {
	switch to := p.world.processes[peer]; {
	case p.links[peer] != nil:
	case p.world.config.Rails > 0 && to != p:
		p.links[peer] = p.bundleTo(to)
	default:
		p.links[peer] = &link{from: p, to: to}
	}
	return p.links[peer]
}

// Poll delivers the frames that have arrived, from the links in a random order.
func (p *Process) Poll(sink transport.Sink) (anyNews bool) {
	if anyNews = p.due(&p.roomAt); anyNews {
		for _, b := range p.bundles {
			b.poll(sink)
		}
	}
	p.world.random.Shuffle(len(p.incoming), func(i, j int) { p.incoming[i], p.incoming[j] = p.incoming[j], p.incoming[i] })
	more := true
	for _, l := range p.incoming {
		for more && len(l.frames) > 0 && l.frames[0].arrives <= p.world.now {
			anyNews, more = true, l.deliver(sink)
		}
	}
	p.incoming = slices.DeleteFunc(p.incoming, func(l *link) bool { return len(l.frames) == 0 })
	return anyNews
}

// Now reads the simulated clock.
func (p *Process) Now() time.Duration { return p.world.now }

// Patience is the machine's.
func (p *Process) Patience() time.Duration { return p.world.config.Patience }

// Spin refuses, since only Pause lets time pass.
func (p *Process) Spin(transport.Sink, transport.Watch) bool { return false }

// Pause lets other processes run for a little.
func (p *Process) Pause(time.Duration, transport.Watch) {
	p.restLocked(min(p.world.now+5*time.Microsecond, p.nextNews()), news)
}

// Yield passes the time that a run of fruitless polls would take.
func (p *Process) Yield() bool {
	p.restLocked(min(p.world.now+200*time.Microsecond, p.nextNews()), news)
	return true
}

// PrepareSleep fails if anything has arrived.
func (p *Process) PrepareSleep() (transport.Ticket, bool) {
	return p.sleepsEnded, p.nextNews() > p.world.now
}

// Sleep lasts exactly as long as it may, so an EndSleep that is missing shows as a hang.
func (p *Process) Sleep(ticket transport.Ticket, timeout time.Duration) {
	until := p.nextNews()
	if timeout >= 0 {
		until = min(until, p.world.now+timeout)
	}
	if ticket == p.sleepsEnded {
		p.restUnlocked(until, news)
	}
}

// EndSleep ends the sleeps of this process.
func (p *Process) EndSleep() {
	p.sleepsEnded++
	p.expect(news, p.world.now)
}

// AwaitWake never returns false: the world ends the coroutine.
func (p *Process) AwaitWake() bool {
	for !p.due(&p.wakeAt) {
		p.restUnlocked(slices.Min(append(p.wakeAt, never)), wakeRequest)
	}
	return true
}
