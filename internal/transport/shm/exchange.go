package shm

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A socketExchange swaps segments with the job's other processes over Unix sockets. It needs neither the
// engine nor its lock, so a process answers while it computes.
//
// Each side sends the other its segment once: when it first has a frame for it, or in answer. A send
// that fails is tried again, since the peer may not have started, or the user may have too many
// descriptors in flight. When none has got through for a while, explainStall looks for another reason.
type socketExchange struct {
	config   Config
	index    int
	own      *segment
	listener *listener
	segments []peerSegment // the Transport's

	mu              sync.Mutex
	peers           []peerState
	owed            []int // the peers to which our segment has yet to be sent
	settled         sync.Cond
	retry           *time.Timer
	delay           time.Duration
	stalled         time.Time     // since when sends have been owed and none has got through
	nextLook        time.Duration // how long after that to look for the reason
	noticed         bool
	tooManyInFlight bool // the last try found too many descriptors in flight, so others would too
	leaving         bool // every peer has been listening, so one that refuses has gone
	closed          bool
	receivers       sync.WaitGroup
}

type peerState struct {
	sent    bool
	refusal error // of the last try
}

const (
	firstRetry   = 200 * time.Microsecond
	slowestRetry = 20 * time.Millisecond
	// Every rank of a host may be trying, and together they must leave the CPUs to those that answer.
	retryPerRank = 500 * time.Microsecond
	firstLook    = 640 * time.Millisecond
)

func newSocketExchange(t *Transport) (*socketExchange, error) {
	config := t.config
	x := &socketExchange{config: config, index: t.index, own: t.own, segments: t.segments, peers: make([]peerState, len(config.Local))}
	x.settled.L = &x.mu
	if len(config.Local) == 1 {
		return x, nil
	}
	var err error
	if x.listener, err = listen(config.Namespace, address(config.Job, config.Self)); err != nil {
		return nil, err
	}
	x.receivers.Go(func() {
		if err := x.listener.serve(x.accept); err != nil {
			config.Fail(err)
		}
	})
	return x, nil
}

func (x *socketExchange) sendSegment(index int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.peers[index].sent {
		x.peers[index].sent = true
		x.owe(index)
	}
}

// sendAgain repeats the send to a peer that has not answered. To that peer it counts as a doorbell.
func (x *socketExchange) sendAgain(index int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.leaving = true
	x.owe(index)
}

// drain waits until no send is owed.
func (x *socketExchange) drain() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.leaving = true
	for len(x.owed) > 0 {
		x.settled.Wait()
	}
}

func (x *socketExchange) owe(index int) {
	if x.closed || !x.tooManyInFlight && x.trySend(index) {
		return
	}
	if x.owed = append(x.owed, index); len(x.owed) == 1 {
		x.delay = firstRetry
		x.stalled, x.nextLook = time.Now(), firstLook
		x.retry = time.AfterFunc(x.delay, x.sendOwed)
	}
}

func (x *socketExchange) sendOwed() {
	x.mu.Lock()
	defer x.mu.Unlock()
	kept := x.owed[:0]
	x.tooManyInFlight = false
	for _, index := range x.owed {
		if !x.closed && (x.tooManyInFlight || !x.trySend(index)) {
			kept = append(kept, index)
		}
	}
	if len(kept) < len(x.owed) {
		x.stalled, x.nextLook = time.Now(), firstLook
	}
	if x.owed = kept; len(kept) == 0 {
		x.settled.Broadcast()
		return
	}
	x.explainStall(kept[0])
	x.delay = min(2*x.delay, max(slowestRetry, time.Duration(len(x.peers))*retryPerRank))
	x.retry.Reset(x.delay)
}

// explainStall ends the job if a peer's socket is out of reach for good, and tells the user of an
// obstacle that may yet pass. A peer that has not started is neither.
func (x *socketExchange) explainStall(index int) {
	id, refusal, waited := x.config.Local[index], x.peers[index].refusal, time.Since(x.stalled)
	switch {
	case errors.Is(refusal, unix.ECONNREFUSED):
		if waited < x.nextLook {
			return
		}
		x.nextLook += min(x.nextLook, time.Minute)
		if err := x.config.Namespace.Diagnose(address(x.config.Job, id).Name, waited); err != nil {
			x.fail(id, err)
		}
	case x.config.Notice != nil && !x.noticed && waited >= x.config.NoticeAfter:
		if x.tooManyInFlight {
			refusal = errors.New("this user's processes have too many descriptors in flight on Unix sockets; end them, or raise ulimit -n")
		}
		x.noticed = true
		go x.config.Notice(fmt.Sprintf("highball: ranks wait to share memory with rank %d: %v", id, refusal))
	}
}

func (x *socketExchange) fail(id int, err error) {
	x.config.Fail(fmt.Errorf("can't share memory with rank %d: %w", id, err))
}

// trySend reports whether the send is no longer owed.
func (x *socketExchange) trySend(index int) bool {
	id := x.config.Local[index]
	// Read before the send: a peer that refuses and is heard from afterwards had not started yet, and has not gone.
	hasListened := x.leaving || x.segments[index].Load() != nil
	err := sendHello(x.config.Namespace, address(x.config.Job, id), hello{index: x.index, layout: x.own.layout}, x.own.fd)
	switch x.peers[index].refusal = err; {
	case err == nil:
	case isTransient(err):
		x.tooManyInFlight = errors.Is(err, unix.ETOOMANYREFS)
		return false
	case isRefused(err):
		return hasListened
	default:
		x.fail(id, err)
	}
	return true
}

// accept maps the segment that a peer has sent, and answers.
func (x *socketExchange) accept(peer hello, fd, pid int) error {
	if peer.processes != x.own.processes || peer.index >= peer.processes {
		return fmt.Errorf("process %d counts %d ranks on this host, and this one %d", pid, peer.processes, x.own.processes)
	}
	if x.segments[peer.index].Load() == nil {
		theirs, err := mapSegment(fd, peer.layout)
		if err != nil {
			return err
		}
		theirs.pid = pid
		x.segments[peer.index].arrive(theirs, x.index)
		x.sendSegment(peer.index)
	}
	x.own.doorbell().announcePeer(peer.index)
	return nil
}

func (x *socketExchange) close() error {
	x.mu.Lock()
	x.closed = true
	x.mu.Unlock()
	if x.listener == nil {
		return nil
	}
	err := x.listener.close()
	x.receivers.Wait()
	for i := range x.segments {
		if theirs := x.segments[i].Load(); theirs != nil {
			err = errors.Join(err, theirs.close())
		}
	}
	return err
}
