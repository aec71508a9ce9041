package p2p

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/transport"
)

// TestTranscripts plays the stories in testdata/protocol on real engines. testdata/README.md gives the commands.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata/protocol", func(t *testing.T, path string) {
		var s *transcript
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "job" {
				s = newTranscript(command{t, d})
				return "ok"
			}
			s.run(command{t, d})
			s.noteCompletions()
			defer s.log.Reset()
			return cmp.Or(s.log.String(), "(nothing)")
		})
	})
}

// A transcript is a job whose frames a script delivers, and the log of what its engines do.
type transcript struct {
	t        *testing.T
	ranks    []*scriptedRank
	requests []*namedRequest
	now      time.Duration
	log      strings.Builder

	frameBytes, room           int
	direct, zeroCopy, separate bool
	refusing                   bool

	tick, getTakes time.Duration // the time that passes at each look at the clock, and in each get
}

type namedRequest struct {
	Request
	name     string
	owner    *scriptedRank
	memory   []byte
	isSend   bool
	reported bool
}

type command struct {
	t *testing.T
	*datadriven.TestData
}

// number returns an argument's value. A source or a tag may be "any".
func (c command) number(key string, otherwise int) int {
	if arg, ok := c.Arg(key); ok && arg.SingleVal(c.t) == "any" {
		return map[string]int{"from": AnySource, "tag": AnyTag}[key]
	}
	c.MaybeScanArgs(c.t, key, &otherwise)
	return otherwise
}

func (c command) envelope(source int) Envelope {
	return Envelope{Context: uint64(c.number("context", 0)), Source: int32(source), Tag: int32(c.number("tag", 0))}
}

func newTranscript(c command) *transcript {
	s := &transcript{t: c.t, frameBytes: c.number("frame", 1024), room: c.number("room", math.MaxInt),
		direct: c.HasArg("direct"), zeroCopy: c.HasArg("zero-copy"), separate: c.HasArg("separate")}
	for rank := range c.number("ranks", 2) {
		s.ranks = append(s.ranks, &scriptedRank{transcript: s, rank: rank})
	}
	for _, r := range s.ranks {
		for _, to := range s.ranks {
			r.wires = append(r.wires, &wire{from: r, to: to})
		}
		config := Config{Self: r.rank, Size: len(s.ranks), UnexpectedLimit: c.number("budget", 1<<20)}
		if s.separate {
			config.Self, config.Size = 0, 1
		}
		r.start(config)
	}
	return s
}

func (s *transcript) run(c command) {
	switch c.Cmd {
	case "deliver":
		s.deliver(s.ranks[c.number("from", 0)].wires[c.number("to", 0)], c.number("frames", math.MaxInt))
	case "settle":
		s.settle()
	case "compute":
		s.ranks[c.number("rank", 0)].computing = true
	case "refuse-copies":
		s.refusing = true
	case "pending":
		for _, r := range s.requests {
			if !r.reported {
				s.logf("%s is pending", r.name)
			}
		}
	case "cancel":
		r := s.request(c)
		r.owner.call(func() { r.owner.engine.Cancel(&r.Request) })
	case "wait":
		r := s.request(c)
		if !r.Done() && !r.Orphaned() {
			c.Fatalf(c.t, "the wait for %s would block", r.name)
		}
		r.owner.call(func() { r.owner.engine.Wait(&r.Request) })
	default:
		r := s.ranks[c.number("rank", 0)]
		r.call(func() { r.run(c) })
	}
}

// call has the rank's program enter the engine.
func (r *scriptedRank) call(f func()) {
	r.computing = false
	r.engine.Lock()
	f()
	r.engine.Unlock()
}

func (r *scriptedRank) run(c command) {
	switch e := r.engine; c.Cmd {
	case "isend":
		request, mode := r.newRequest(c), Standard
		if c.HasArg("synchronous") {
			mode = Synchronous
		}
		request.isSend = true
		copy(request.memory, request.data())
		e.Send(&request.Request, r.process(c.number("to", 0)), c.envelope(r.rank), datatype.Bytes(request.memory), mode)
	case "irecv":
		request, from := r.newRequest(c), c.number("from", 0)
		e.Receive(&request.Request, r.process(from), c.envelope(from), datatype.Bytes(request.memory))
	case "iprobe":
		if m := e.Probe(c.envelope(c.number("from", 0))); m != nil {
			status := m.Status()
			r.logf("found source=%d tag=%d bytes=%d", status.Source, status.Tag, status.Size)
		}
	case "progress":
		e.Progress()
	case "idle":
		r.idle(time.Duration(c.number("ms", 0)) * time.Millisecond)
	case "state":
		g := e.View().Gauges()
		r.logf("posted=%d unexpected=%d held=%d budget=%d", g.Posted, g.Unexpected, g.Budget.Held, g.Budget.Limit)
		for _, p := range slices.SortedFunc(e.View().Peers, func(a, b PeerState) int { return a.ID - b.ID }) {
			r.logf("peer %d: credit=%d share=%d", p.ID, p.Credit, p.Share)
		}
	case "relieve":
		e.Relieve(c.number("most", 0))
	case "inquire":
		e.Inquire()
	case "revoke":
		e.Revoke(uint64(c.number("context", 0)), r.process(c.number("tell", 0)))
	case "job-ended":
		gone := r.ranks[c.number("of", 0)]
		e.Fail(r.process(gone.rank), 1, mpierr.New(mpierr.ProcAborted, "its job has ended"), func(sink transport.Sink) {
			w := gone.wires[r.rank]
			w.arrived = len(w.frames)
			r.Poll(sink)
		})
	default:
		c.Fatalf(c.t, "unknown command %q", c.Cmd)
	}
}

// idle polls for long enough that the engine does what it leaves for spare moments.
func (r *scriptedRank) idle(d time.Duration) {
	const polls, tick = 256, 100 * time.Microsecond
	for end := r.now + d; ; r.now += tick {
		for range polls {
			r.engine.Progress()
		}
		if r.now >= end {
			return
		}
	}
}

// deliver lets frames arrive, and gives their receiver one pass of progress.
func (s *transcript) deliver(w *wire, frames int) {
	w.arrived += min(frames, len(w.frames)-w.arrived)
	if w.to.computing {
		w.to.woken, w.waking = w.to.woken || w.waking, false
		w.to.resume()
	} else {
		w.to.call(w.to.engine.Progress)
	}
}

// settle delivers everything, over and over, until nothing more happens.
func (s *transcript) settle() {
	for logged := -1; logged < s.log.Len(); s.noteCompletions() {
		logged = s.log.Len()
		for _, to := range s.ranks {
			for _, from := range s.ranks {
				s.deliver(from.wires[to.rank], math.MaxInt)
			}
		}
	}
}

func (r *scriptedRank) newRequest(c command) *namedRequest {
	request := &namedRequest{name: c.CmdArgs[0].Key, owner: r, memory: make([]byte, c.number("bytes", 8))}
	request.SetCancellable(true)
	r.requests = append(r.requests, request)
	return request
}

func (s *transcript) request(c command) *namedRequest {
	return s.requests[slices.IndexFunc(s.requests, func(r *namedRequest) bool { return r.name == c.CmdArgs[0].Key })]
}

// data returns the bytes of a send, which follow from its name.
func (r *namedRequest) data() []byte {
	data := make([]byte, len(r.memory))
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(r.name))).Read(data)
	return data
}

// logf adds a line, after those for the requests that have completed since the last.
func (s *transcript) logf(format string, args ...any) {
	s.noteCompletions()
	fmt.Fprintf(&s.log, format+"\n", args...)
}

func (s *transcript) noteCompletions() {
	for _, r := range s.requests {
		if r.Done() && !r.reported {
			r.reported = true
			fmt.Fprintf(&s.log, "%s %s\n", r.name, s.outcome(r))
			clear(r.memory) // so a send that completes too early delivers wrong data
		}
	}
}

func (s *transcript) outcome(r *namedRequest) string {
	status, text := r.Status, "completes"
	if status.Cancelled() {
		return "is cancelled"
	}
	if status.Err != nil {
		text = "fails with " + mpierr.ClassOf(status.Err).Name()
	}
	if r.isSend || status.Size == 0 {
		return text
	}
	origin := "WRONG DATA"
	for _, send := range s.requests {
		if send.isSend && bytes.HasPrefix(send.data(), r.memory[:status.Size]) {
			origin = send.name
		}
	}
	return fmt.Sprintf("%s: %d bytes of %s, source=%d tag=%d", text, status.Size, origin, status.Source, status.Tag)
}
