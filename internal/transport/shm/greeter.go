package shm

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A greeter exchanges segments with peers, apart from the engine and its lock, so a process
// answers while it computes.
//
// Each side greets the other once: when it first has a frame for it, or in answer. A greeting
// that can't be sent yet stays owed, and is tried again: the peer may not have started, or the
// user may have too many descriptors in flight. When none has got through for a while, the
// greeter looks for another reason.
type greeter struct {
	config   Config
	index    int
	own      *segment
	listener *listener
	remotes  []atomic.Pointer[segment]

	mu        sync.Mutex
	peers     []acquaintance
	owed      []int // the peers whose greeting has yet to be sent
	settled   sync.Cond
	retry     *time.Timer
	delay     time.Duration
	stalled   time.Time     // since when greetings have been owed and none has been sent
	nextLook  time.Duration // how long after that to look for the reason
	noticed   bool
	jammed    bool // the last try found too many descriptors in flight, so others would too
	leaving   bool // every peer has been listening, so one that refuses has gone
	closed    bool
	receivers sync.WaitGroup
}

type acquaintance struct {
	greeted, wantsNudge bool
	refusal             error // of the last try
}

const (
	firstRetry   = 200 * time.Microsecond
	slowestRetry = 20 * time.Millisecond
	// Every rank of a host may be trying, and together they must leave the CPUs to those that answer.
	retryPerRank = 500 * time.Microsecond
	firstLook    = 640 * time.Millisecond
)

func newGreeter(config Config, index int, own *segment) (*greeter, error) {
	g := &greeter{config: config, index: index, own: own,
		remotes: make([]atomic.Pointer[segment], len(config.Local)), peers: make([]acquaintance, len(config.Local))}
	g.settled.L = &g.mu
	if len(config.Local) == 1 {
		return g, nil
	}
	var err error
	if g.listener, err = listen(config.Namespace, address(config.Job, config.Self)); err != nil {
		return nil, err
	}
	g.receivers.Go(func() {
		if err := g.listener.serve(g.welcome); err != nil {
			config.Fail(err)
		}
	})
	return g, nil
}

// remote returns a peer's segment, or nil if its greeting has not come.
func (g *greeter) remote(index int) *segment { return g.remotes[index].Load() }

func (g *greeter) greet(index int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.peers[index].greeted {
		g.peers[index].greeted = true
		g.owe(index)
	}
}

// takeLeave greets a peer again that has not answered. It reads that as a ring of its bell.
func (g *greeter) takeLeave(index int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leaving = true
	g.owe(index)
}

// drain waits until no greeting is owed.
func (g *greeter) drain() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leaving = true
	for len(g.owed) > 0 {
		g.settled.Wait()
	}
}

func (g *greeter) owe(index int) {
	if g.closed || !g.jammed && g.trySend(index) {
		return
	}
	if g.owed = append(g.owed, index); len(g.owed) == 1 {
		g.delay = firstRetry
		g.stalled, g.nextLook = time.Now(), firstLook
		g.retry = time.AfterFunc(g.delay, g.sendOwed)
	}
}

func (g *greeter) sendOwed() {
	g.mu.Lock()
	defer g.mu.Unlock()
	kept := g.owed[:0]
	g.jammed = false
	for _, index := range g.owed {
		if !g.closed && (g.jammed || !g.trySend(index)) {
			kept = append(kept, index)
		}
	}
	if len(kept) < len(g.owed) {
		g.stalled, g.nextLook = time.Now(), firstLook
	}
	if g.owed = kept; len(kept) == 0 {
		g.settled.Broadcast()
		return
	}
	g.explainStall(kept[0])
	g.delay = min(2*g.delay, max(slowestRetry, time.Duration(len(g.peers))*retryPerRank))
	g.retry.Reset(g.delay)
}

// explainStall ends the job if a peer's socket is out of reach for good, and tells the user of an
// obstacle that may yet pass. A peer that has not started is neither.
func (g *greeter) explainStall(index int) {
	id, refusal, waited := g.config.Local[index], g.peers[index].refusal, time.Since(g.stalled)
	switch {
	case errors.Is(refusal, unix.ECONNREFUSED):
		if waited < g.nextLook {
			return
		}
		g.nextLook += min(g.nextLook, time.Minute)
		if err := g.config.Namespace.Diagnose(address(g.config.Job, id).Name, waited); err != nil {
			g.fail(id, err)
		}
	case g.config.Notice != nil && !g.noticed && waited >= g.config.NoticeAfter:
		if g.jammed {
			refusal = errors.New("this user's processes have too many descriptors in flight on Unix sockets; end them, or raise ulimit -n")
		}
		g.noticed = true
		go g.config.Notice(fmt.Sprintf("highball: ranks wait to share memory with rank %d: %v", id, refusal))
	}
}

func (g *greeter) fail(id int, err error) {
	g.config.Fail(fmt.Errorf("can't share memory with rank %d: %w", id, err))
}

// trySend reports whether the greeting is no longer owed.
func (g *greeter) trySend(index int) bool {
	id := g.config.Local[index]
	// Asked first: a peer that is heard from after its refusal had not started, rather than gone.
	hasListened := g.leaving || g.remote(index) != nil
	err := sendGreeting(g.config.Namespace, address(g.config.Job, id), greeting{index: g.index, layout: g.own.layout}, g.own.fd)
	switch g.peers[index].refusal = err; {
	case err == nil:
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.ETOOMANYREFS), errors.Is(err, unix.EINTR):
		g.jammed = errors.Is(err, unix.ETOOMANYREFS)
		return false
	case errors.Is(err, unix.ECONNREFUSED), errors.Is(err, unix.EPIPE), errors.Is(err, unix.ECONNRESET):
		return hasListened
	default:
		g.fail(id, err)
	}
	return true
}

// nudgeOnceMet nudges a peer now if it is mapped, and otherwise when it is.
func (g *greeter) nudgeOnceMet(index int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if remote := g.remote(index); remote != nil {
		remote.door().nudge()
	} else {
		g.peers[index].wantsNudge = true
	}
}

// welcome maps the segment that a peer has sent, and answers.
func (g *greeter) welcome(hello greeting, fd, pid int) error {
	if hello.processes != g.own.processes || hello.index >= hello.processes {
		return fmt.Errorf("process %d counts %d ranks on this host, and this one %d", pid, hello.processes, g.own.processes)
	}
	if g.remote(hello.index) == nil {
		remote, err := mapSegment(fd, hello.layout)
		if err != nil {
			return err
		}
		remote.pid = pid
		g.remotes[hello.index].Store(remote)
		g.greet(hello.index)
		g.mu.Lock()
		remote.door().catchUp(g.index, g.peers[hello.index].wantsNudge)
		g.mu.Unlock()
	}
	g.own.door().admit(hello.index)
	return nil
}

func (g *greeter) close() error {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	if g.listener == nil {
		return nil
	}
	err := g.listener.close()
	g.receivers.Wait()
	for i := range g.remotes {
		if remote := g.remote(i); remote != nil {
			err = errors.Join(err, remote.close())
		}
	}
	return err
}
