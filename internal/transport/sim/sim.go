// Package sim is a transport in simulated time, for testing the real engine.
//
// Every process has two coroutines, its program and its background goroutine, and a scheduler
// runs one at a time in the order of their simulated clocks. All chance comes from one seed,
// so a failure can be replayed. Links delay frames, have little room, and refuse direct copies
// at random; or else they are real bundles of rails, over pipes that are cut at random. Processes
// may also share hosts. Within one they run package shm itself, on a simulated kernel that
// preempts them at random, and package mixed joins that to the links.
//
// When no coroutine will ever run again, the world has hung, and Run says so.
package sim

import (
	"container/heap"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// Config describes the simulated machine.
type Config struct {
	Seed      uint64
	Processes int

	MaxWhole int           // the longest payload of a frame
	Room     int           // bytes in flight on a link; one frame always fits an empty link
	Latency  time.Duration // the least delay of a frame, and of the news that it was taken
	Jitter   time.Duration // the most that chance adds to it
	Patience time.Duration // how long a waiter spins

	// With BytesPerSecond above 0, runs of RanksPerHost processes share a NIC of that speed each way,
	// and frames within a host take a fiftieth of the latency and no more.
	BytesPerSecond float64
	RanksPerHost   int

	DirectFrom int     // the size from which direct copies are tried; 0 for never
	Refusal    float64 // the chance that one is refused

	// With Rails above 0, links are bundles of so many, and there are no direct copies.
	Rails int
	Cuts  int // the most times that a rail is cut between two processes

	SharedMemory

	QuietLimit time.Duration // a world in which no frame moves for so long has hung, polling
}

// Harsh draws a machine from the seed, most often one that is short of everything.
func Harsh(seed uint64, processes int) Config {
	r := rand.New(rand.NewPCG(seed, 1))
	pick := func(choices ...int) int { return choices[r.IntN(len(choices))] }
	config := Config{
		Seed: seed, Processes: processes,
		MaxWhole:   pick(32, 256, 4096, 16384),
		Room:       pick(0, 0, 256, 4096, 1<<18),
		Latency:    time.Duration(pick(100, 1000, 50_000)),
		Jitter:     time.Duration(pick(0, 1000, 200_000)),
		Patience:   time.Duration(pick(0, 2000, 20_000)),
		DirectFrom: pick(0, 1, 8192),
		Refusal:    float64(pick(0, 0, 30)) / 100,
		Rails:      pick(0, 0, 0, 0, 0, 0, 1, 2, 3),
		Cuts:       pick(0, 3, 12, 12),
		QuietLimit: 20 * time.Second,
	}
	if layouts := [][]int{{0}, {0}, {0}, {0}, {0}, {0}, {0, 0, 1, 1}, {0, 1, 0, 0, 2, 1}}; r.IntN(5) < 3 {
		config.SharedMemory = SharedMemory{
			HostOf:         layouts[r.IntN(len(layouts))],
			Oversubscribed: r.IntN(2) == 0,
			PoolSize:       pick(0, 150<<10, 600<<10, 3<<20),
			SingleCopy:     r.IntN(3) > 0,
			MostPolled:     pick(0, 0, 1, 2),
			SegmentDelay:   time.Duration(pick(0, 100_000, 5_000_000)),
			Preemption:     float64(pick(1, 10, 40)) / 100,
		}
	}
	return config
}

// A World is a set of processes and the links between them.
type World struct {
	config    Config
	random    *rand.Rand
	now       time.Duration
	lastFrame time.Duration
	agenda    agenda
	serial    uint64
	running   *actor
	processes []*Process
	nics      map[int]*nic                // by host
	sleepers  map[*atomic.Uint32]*Process // the one that may sleep on each futex
	counts    Counts
}

// New makes a world. Give each process its coroutines with Start, then call Run.
func New(config Config) *World {
	w := &World{config: config, random: rand.New(rand.NewPCG(config.Seed, 2)), sleepers: map[*atomic.Uint32]*Process{}}
	for id := range config.Processes {
		w.processes = append(w.processes, &Process{world: w, id: id, links: map[int]transport.Link{}})
	}
	return w
}

// Process returns one process.
func (w *World) Process(id int) *Process { return w.processes[id] }

// Counts returns which paths have been taken.
func (w *World) Counts() Counts { return w.counts }

// Run runs until every program has returned, or the world has hung. A panic in a coroutine, or
// the end of its goroutine as by t.Fatal, passes on to the caller.
func (w *World) Run() error {
	defer w.stop()
	for len(w.agenda) > 0 && w.now-w.lastFrame <= w.config.QuietLimit {
		next := heap.Pop(&w.agenda).(appointment)
		if next.actor == nil {
			w.now = next.at
			next.happen()
		} else if next.serial == next.actor.serial { // else it was brought forward
			w.now = next.at
			w.resume(next.actor)
		}
	}
	var stuck []int
	for _, p := range w.processes {
		if !p.program.finished {
			stuck = append(stuck, p.id)
		}
	}
	if stuck != nil {
		return fmt.Errorf("hang at %v of simulated time: processes %v never finished (%+v)", w.now, stuck, w.config)
	}
	return nil
}

func (w *World) resume(a *actor) {
	a.due = never
	if holder := a.process.holder; holder != nil && holder != a {
		a.process.heldUp = a
		return
	}
	w.running = a
	if _, more := a.next(); !more {
		a.finished = true
		a.process.letGo()
	}
	w.running = nil
	if h := a.process.host; h != nil && h.hasWritten() {
		w.lastFrame = w.now
	}
}

func (w *World) stop() {
	for _, p := range w.processes {
		p.program.stop()
		p.background.stop()
	}
}

// delay draws the time that something takes to cross a link.
func (w *World) delay() time.Duration {
	if w.config.Jitter == 0 || w.random.IntN(4) > 0 {
		return w.config.Latency
	}
	return w.config.Latency + time.Duration(w.random.Int64N(int64(w.config.Jitter)))
}

// upTo draws a time of at least a nanosecond, so that a loop of such waits moves the clock.
func (w *World) upTo(most time.Duration) time.Duration {
	return 1 + time.Duration(w.random.Int64N(int64(most)+1))
}

const never = time.Duration(1<<63 - 1)

// An actor is one coroutine.
type actor struct {
	process  *Process
	next     func() (struct{}, bool)
	stop     func()
	yield    func(struct{}) bool
	due      time.Duration
	serial   uint64 // of its one valid appointment
	awaits   event
	futex    *atomic.Uint32 // on which it sleeps
	finished bool
}

// An event is what ends an actor's wait early.
type event uint8

const (
	nothing event = iota
	news
	wakeRequest
)

// stopped unwinds a coroutine that is still blocked when the world ends.
type stopped struct{}

func (w *World) spawn(p *Process, body func()) *actor {
	a := &actor{process: p, due: never}
	a.next, a.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (stopped{}) {
				panic(fmt.Errorf("process %d: %v\n%s", p.id, cause, debug.Stack()))
			}
		}()
		a.yield = yield
		body()
	})
	w.resumeBy(a, w.now+w.delay())
	return a
}

// resumeBy has a run no later than at.
func (w *World) resumeBy(a *actor, at time.Duration) {
	if at = max(at, w.now); at < a.due {
		w.serial++
		a.due, a.serial = at, w.serial
		heap.Push(&w.agenda, appointment{at: at, serial: w.serial, actor: a})
	}
}

// after has something happen outside any process.
func (w *World) after(d time.Duration, happen func()) {
	w.serial++
	heap.Push(&w.agenda, appointment{at: w.now + d, serial: w.serial, happen: happen})
}

// suspend stops the running actor until the time, or the event that it awaits.
func (w *World) suspend(until time.Duration, awaits event) {
	a := w.running
	if a == nil { // a deferred call, while the world ends
		panic(stopped{})
	}
	a.awaits = awaits
	w.resumeBy(a, until)
	if !a.yield(struct{}{}) {
		panic(stopped{})
	}
	a.awaits = nothing
}

type appointment struct {
	at     time.Duration
	serial uint64
	actor  *actor
	happen func() // if there is no actor
}

type agenda []appointment

func (q agenda) Len() int      { return len(q) }
func (q agenda) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q agenda) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].serial < q[j].serial
}
func (q *agenda) Push(x any) { *q = append(*q, x.(appointment)) }
func (q *agenda) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
