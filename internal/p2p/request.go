package p2p

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// The wildcards of a receive or a probe.
const (
	AnySource = -1
	AnyTag    = -2
)

// An Envelope is what a receive selects messages by.
type Envelope struct {
	Context uint64
	Source  int32 // the sender's rank in the communicator
	Tag     int32
}

// A Status describes a completed request, or a message that a probe found. It has no room for another
// field: with four, in 32 bytes, the compiler keeps it in registers. Each copy through memory would stall.
type Status struct {
	Source, Tag int32
	Size        int // bytes received; negative only if it is Cancelled
	Err         error
}

// Cancelled reports whether the request was withdrawn.
func (s Status) Cancelled() bool { return s.Size < 0 }

// AsCancelled returns s for a request that was withdrawn.
func (s Status) AsCancelled() Status { return Status{s.Source, s.Tag, ^s.Bytes(), s.Err} }

// Bytes returns the size of any status, cancelled or not.
func (s Status) Bytes() int { return s.Size ^ s.Size>>63 }

// A Request is an operation in progress. Its caller provides the storage, and may use it again
// once it is done. An active request must not be copied. It may be dropped: the engine holds
// it, and so its buffer, for as long as a peer may touch either.
type Request struct {
	Status Status
	Task   *Task // advanced when the request completes, if not nil

	stage stage
	mode  Mode
	from  int32 // the process that a receive names, or AnySource
	buf   datatype.Buffer
	env   Envelope
	peer  *peer // nil for self and for a receive from any source that has not matched
	order uint64
	node  node[Request] // among the posted receives, or in one of the peer's queues
	rendezvous
}

// A stage says which queue or table holds a request.
type stage uint8

const (
	unused    stage = iota
	posted          // a receive with no match yet
	queued          // a send that has found no room on the link
	rtsSent         // a send that waits for its CTS
	sending         // a send whose data is on its way
	receiving       // a receive whose data is on its way
	compound        // something else, which a task or the Extension will Complete
	external        // the program's own work, which it will Complete
	orphaned        // unmatched for good, as its peer has failed; see failures
	done
)

// Done reports whether the request is complete.
func (r *Request) Done() bool { return r.stage == done }

// waitIsOver reports whether a wait for r is over.
func (r *Request) waitIsOver() bool { return r.stage >= orphaned }

// A flag is a fact about a request that only rare paths look at.
type flag uint8

const (
	cancellable flag = 1 << iota // the program holds it, and may cancel it
	cancelAsked                  // a send that the program has tried to cancel
	freed                        // a send that nobody will wait for; see pace.go
	copied                       // a freed send of a copy that the library has made
	timed                        // a rendezvous whose copies are timed, for its copyChoice
	fromHeap                     // a receive whose data lies in its sender's heap
	senderBusy                   // a receive whose sender has no time to spare: it is in an exchange, or short of a CPU
)

// Cancellable reports whether the program may cancel r.
func (r *Request) Cancellable() bool { return r.flags&cancellable != 0 }

// SetCancellable must come before r is started. It holds until it is set again.
func (r *Request) SetCancellable(may bool) {
	if r.flags = 0; may {
		r.flags = cancellable
	}
}

// Begin makes r stand for an operation that tasks or the Extension carry out, until Complete.
func (e *Engine) Begin(r *Request) {
	r.Status = Status{Source: AnySource, Tag: AnyTag}
	r.stage, r.peer = compound, nil
}

// BeginExternal is Begin for work of the program's own, which may end at any time.
func (e *Engine) BeginExternal(r *Request) {
	e.Begin(r)
	r.stage = external
}

// Completions changes whenever a wait for some request may be over.
func (e *Engine) Completions() uint64 { return e.completions }

// Complete finishes r, and tells whoever waits for it.
func (e *Engine) Complete(r *Request) {
	r.stage = done
	r.buf = datatype.At(nil, r.buf.Count, datatype.Byte) // a pooled request must not keep its last buffer or datatype alive
	e.changed = true
	e.completions++
	if r.Task != nil {
		e.tasks.schedule(r.Task)
	}
}

// accept fills in the status of a receive that has matched a message of this size, and
// returns how much of the message fits.
func (e *Engine) accept(r *Request, from *peer, env Envelope, signature Signature, size int) int {
	if e.observer != nil {
		e.observer.Matched(e.traced(from, env, signature, size))
	}
	if r.Signature != 0 && signature != r.Signature {
		r.Status = Status{Source: env.Source, Tag: env.Tag, Err: SignatureMismatch{signature}}
		return 0
	}
	r.Status = Status{Source: env.Source, Tag: env.Tag, Size: size}
	if room := r.buf.Size(); size > room {
		r.Status.Size, r.Status.Err = room, truncated(env, size, room)
	}
	return r.Status.Size
}

func truncated(env Envelope, size, room int) error {
	return mpierr.New(mpierr.Truncate, "the message from rank %d with tag %d has %d bytes, but the receive has room for %d",
		env.Source, env.Tag, size, room)
}

// A requestTable gives requests the small numbers by which frames name them.
type requestTable struct {
	requests []*Request
	free     []uint32
	open     int
}

func (t *requestTable) add(r *Request) {
	t.open++
	if last := len(t.free) - 1; last >= 0 {
		r.id, t.free = t.free[last], t.free[:last]
		t.requests[r.id] = r
		return
	}
	r.id = uint32(len(t.requests))
	t.requests = append(t.requests, r)
}

func (t *requestTable) remove(r *Request) {
	t.open--
	t.requests[r.id] = nil
	t.free = append(t.free, r.id)
}
