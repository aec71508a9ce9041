package comm

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A partitioned send and its receive are the two ends of a channel, which is a context of its own.
//
//	sender ── opening ─▶ receiver    once, in a context of the communicator: this is what matches
//	       ── notice ──▶             for each run of partitions that is ready,
//	       ── data ────▶             followed by the run itself
//
// The receiver takes notices only while it is active and has not been told of every partition,
// so those of the next round wait like any early message, within the budget. Neither end holds
// more than maxRuns runs, however many partitions there are.
type channel struct {
	op         *operation
	comm       *Comm
	buf        datatype.Buffer // all partitions
	partitions int
	peer       int // a process, or ProcNull
	tag        int
	opening    opening
	opened     p2p.Request // the send or receive of the opening message
	task       p2p.Task
	failure    error // the peer's job has ended or comm is revoked, so every round fails from now on

	sender   *partitionSender
	receiver *partitionReceiver
}

type opening struct {
	Context          uint64
	Partitions, Each int // the sender's, and the bytes in one
}

// A run is consecutive partitions of the sender's.
type run struct{ First, Count int }

const (
	maxRuns     = 16
	maxRunBytes = 1 << 20 // unless one partition is longer
)

// The kinds of message in a channel. The envelope has the kind for its source.
const (
	noticePart = iota
	dataPart
	readinessPart // is never sent: a sender waits for it from itself while a partition is not ready
)

func (ch *channel) envelope(part int32) p2p.Envelope {
	return p2p.Envelope{Context: ch.opening.Context | partitionOffset, Source: part, Tag: int32(ch.tag)}
}

func (ch *channel) openingEnvelope(sender int) p2p.Envelope {
	return p2p.Envelope{Context: ch.comm.context | partitionOffset, Source: int32(sender), Tag: int32(ch.tag)}
}

// note keeps the error of a transfer that is done, and reports whether there was none. A run that
// is cut off is no failure of the channel: the receiver has asked for that.
func (ch *channel) note(r *p2p.Request) (ok bool) {
	if err := r.Status.Err; err != nil && mpierr.ClassOf(err) != mpierr.Truncate {
		ch.failure = cmp.Or(ch.failure, err)
		return false
	}
	return true
}

// channels finds a process's channels. The engine's lock guards it.
type channels struct {
	byOperation map[*operation]*channel
	byContext   map[uint64]*channel // once that is known
}

// newChannel needs the lock, and checked arguments.
func (c *Comm) newChannel(buf datatype.Buffer, partitions, rank, tag int) *channel {
	p := c.process
	ch := &channel{op: &operation{process: p, comm: c}, comm: c, buf: buf, partitions: partitions, peer: ProcNull, tag: tag}
	if rank != ProcNull {
		ch.peer = c.peers.Process(rank)
	}
	ch.task = p2p.Task{Unattended: true, For: &ch.op.Request}
	p.channels.byOperation[ch.op] = ch
	return ch
}

func (ch *channel) freed() bool { return ch.op.process.channels.byOperation[ch.op] == nil }

// forget is for any persistent request that is freed.
func (all *channels) forget(op *operation) {
	if ch := all.byOperation[op]; ch != nil {
		delete(all.byOperation, op)
		if all.byContext[ch.opening.Context] == ch {
			delete(all.byContext, ch.opening.Context)
		}
		if ch.sender != nil {
			ch.sender.stopWaiting()
		}
	}
}

// Partitioned returns the buffer that is so many partitions like first, one after another.
func Partitioned(first datatype.Buffer, partitions int) (datatype.Buffer, error) {
	if partitions < 0 || partitions > math.MaxInt32 || partitions > 0 && first.Count > math.MaxInt/partitions {
		return first, mpierr.New(mpierr.Count, "no buffer has %d partitions of %d elements", partitions, first.Count)
	}
	first.Count *= partitions
	if err := first.Type.CheckCount(first.Count); err != nil {
		return first, mpierr.New(mpierr.Count, "%d partitions: %w", partitions, err)
	}
	return first, nil
}

// channelOf returns the channel of a request that is not null. The lock is held.
func (r Request) channelOf(sending bool) (*channel, error) {
	if r.stale() {
		return nil, errStale()
	}
	ch := r.op.process.channels.byOperation[r.op]
	switch {
	case r.op.process.finalized.Load():
		return nil, errFinalized()
	case sending && (ch == nil || ch.sender == nil):
		return nil, mpierr.New(mpierr.Request, "the request is not a partitioned send")
	case !sending && (ch == nil || ch.receiver == nil):
		return nil, mpierr.New(mpierr.Request, "the request is not a partitioned receive")
	}
	return ch, nil
}

func (ch *channel) checkPartition(partition int) error {
	if uint(partition) >= uint(ch.partitions) {
		return mpierr.New(mpierr.Arg, "there is no partition %d: the request has %d, counted from 0", partition, ch.partitions)
	}
	return nil
}

// PsendInit returns a persistent request that sends buf in equal partitions.
func (c *Comm) PsendInit(buf datatype.Buffer, partitions, dest, tag int) (Request, error) {
	if err := c.checkSend(dest, tag); err != nil {
		return Request{}, err
	}
	p := c.process
	p.engine.Lock()
	defer p.engine.Unlock()
	ch := c.newChannel(buf, partitions, dest, tag)
	s := &partitionSender{channel: ch, ready: make([]bool, partitions)}
	ch.sender, ch.op.restart, ch.task.Advance = s, s.start, s.advance
	ch.opening = opening{p.NewContext(), partitions, buf.Size() / max(partitions, 1)}
	p.channels.byContext[ch.opening.Context] = ch
	if dest != ProcNull {
		p.engine.Send(&ch.opened, ch.peer, ch.openingEnvelope(c.rank), bytesOf(&ch.opening), p2p.Standard)
	}
	return ch.op.handle(), nil
}

// PrecvInit returns a persistent request that receives buf in equal partitions, which need not be
// as many as the sender's. It matches by order of initialization, and never an ordinary send.
func (c *Comm) PrecvInit(buf datatype.Buffer, partitions, source, tag int) (Request, error) {
	if source == AnySource {
		return Request{}, mpierr.New(mpierr.Rank, "a partitioned receive must name its source")
	}
	if err := cmp.Or(c.checkReceive(source, tag), checkTag(tag)); err != nil {
		return Request{}, err
	}
	p := c.process
	p.engine.Lock()
	defer p.engine.Unlock()
	ch := c.newChannel(buf, partitions, source, tag)
	r := &partitionReceiver{channel: ch, source: source, shares: make([]int32, partitions)}
	ch.receiver, ch.op.restart, ch.task.Advance = r, r.start, r.advance
	if source != ProcNull {
		// Not unattended: nobody should be woken for a request that may never start.
		ch.opened.Task = &p2p.Task{Advance: r.advance, For: &ch.op.Request}
		p.engine.Receive(&ch.opened, ch.peer, ch.openingEnvelope(source), bytesOf(&ch.opening))
	}
	return ch.op.handle(), nil
}

// An Unready is an active partitioned send that waits for calls of MPI_Pready.
type Unready struct {
	Comm      *Comm
	ID        uint64 // as in Traffic
	Peer, Tag int
	Ready     []bool // valid under the lock
}

// Unready yields those sends, in no order. The lock is held.
func (p *Process) Unready(yield func(Unready) bool) {
	for _, ch := range p.channels.byOperation {
		if s := ch.sender; s != nil && s.unready > 0 && !yield(Unready{ch.comm, ch.comm.context, ch.peer, ch.tag, s.ready}) {
			return
		}
	}
}

func bytesOf[T any](value *T) datatype.Buffer { return datatype.BytesOf(unsafe.Slice(value, 1)) }
