package comm

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

type partitionReceiver struct {
	*channel
	source  int
	running bool
	told    int // partitions of the sender's that notices have named in this round

	// With S partitions at the sender and R here, the message is S·R shares: R in each of the
	// sender's, and S in each of ours. This counts those that have come, also if they hold no bytes.
	shares []int32

	next   *incomingRun // whose notice is being received
	flying []*incomingRun
	spare  *incomingRun
}

type incomingRun struct {
	run     run
	request p2p.Request // for the notice, and then for the data
	staging []byte      // set if the data begins or ends inside an element that has gaps
}

func (r *partitionReceiver) start(op *operation) error {
	if r.peer == ProcNull {
		op.finishNow(procNullStatus())
		return nil
	}
	op.process.engine.Begin(&op.Request)
	clear(r.shares)
	r.running, r.told = true, 0
	r.advance()
	return nil
}

func (r *partitionReceiver) advance() {
	p := r.op.process
	if !r.running || !r.opened.Done() {
		return
	}
	if r.note(&r.opened) && r.told == 0 && r.peer != p.id && !r.freed() {
		p.channels.byContext[r.opening.Context] = r.channel
	}
	r.failure = cmp.Or(r.failure, r.comm.checkRevoked())
	r.flying = slices.DeleteFunc(r.flying, r.land)
	for r.failure == nil && r.told < r.opening.Partitions && len(r.flying) < maxRuns {
		if r.next == nil {
			if r.next, r.spare = r.spare, nil; r.next == nil {
				r.next = &incomingRun{request: p2p.Request{Task: &r.task}}
			}
			p.engine.Receive(&r.next.request, r.peer, r.envelope(noticePart), bytesOf(&r.next.run))
		}
		in := r.next
		if !in.request.Done() {
			return
		}
		if r.next = nil; !r.note(&in.request) {
			break
		}
		r.told += in.run.Count
		if p.engine.Receive(&in.request, r.peer, r.envelope(dataPart), r.roomFor(in)); !r.land(in) {
			r.flying = append(r.flying, in)
		}
	}
	if len(r.flying) == 0 {
		r.running = false
		r.op.finish(r.status())
	}
}

// roomFor returns where a run goes. What lies past the end of the buffer is cut off.
func (r *partitionReceiver) roomFor(in *incomingRun) datatype.Buffer {
	from := min(in.run.First*r.opening.Each, r.buf.Size())
	size := min(in.run.Count*r.opening.Each, r.buf.Size()-from)
	if memory, ok := r.buf.Contiguous(); ok {
		return datatype.Bytes(memory[from : from+size])
	}
	if element := r.buf.Type.Size(); from%element == 0 && size%element == 0 {
		return r.buf.Slice(from/element, size/element)
	}
	var err error
	in.staging, err = r.op.process.engine.Scratch().Get(size)
	r.failure = cmp.Or(r.failure, err)
	return datatype.Bytes(in.staging)
}

// land accounts for a run if its data has come, and reports whether it has.
func (r *partitionReceiver) land(in *incomingRun) bool {
	if !in.request.Done() {
		return false
	}
	ok := r.note(&in.request)
	if ok && in.staging != nil {
		r.buf.Unpack(in.staging, in.run.First*r.opening.Each)
	}
	if r.op.process.engine.Scratch().Put(in.staging); !ok {
		return true
	}
	ours := r.opening.Partitions
	for from, to := in.run.First*r.partitions, (in.run.First+in.run.Count)*r.partitions; from < to; {
		n := min(to-from, ours-from%ours)
		r.shares[from/ours] += int32(n)
		from += n
	}
	in.staging, r.spare = nil, in
	return true
}

func (r *partitionReceiver) sent() int { return r.opening.Partitions * r.opening.Each }

func (r *partitionReceiver) status() Status {
	if r.failure != nil {
		return Status{Source: int32(r.source), Tag: int32(r.tag), Err: r.failure}
	}
	status := Status{Source: int32(r.source), Tag: int32(r.tag), Size: min(r.sent(), r.buf.Size())}
	if r.sent() > r.buf.Size() {
		status.Err = mpierr.New(mpierr.Truncate, "the partitioned message from rank %d with tag %d has %d bytes, but the receive has room for %d",
			r.source, r.tag, r.sent(), r.buf.Size())
	}
	return status
}

// has reports whether a partition has arrived. If the two ends differ in size, none has until all have.
func (r *partitionReceiver) has(partition int) bool {
	return !r.running || r.told > 0 && r.sent() == r.buf.Size() && int(r.shares[partition]) == r.opening.Partitions
}

// Arrived reports whether a partition of a receive is in its buffer, as every one of a null or
// inactive request is. Any thread may call it.
func (r Request) Arrived(partition int) (bool, error) {
	if r.op == nil {
		return true, nil
	}
	p := r.op.process
	p.engine.Lock()
	ch, err := r.channelOf(false)
	if err == nil {
		err = ch.checkPartition(partition)
	}
	if err == nil && !ch.receiver.has(partition) {
		if p.engine.Progress(); !ch.receiver.has(partition) {
			p.engine.NotePoll(r.describe)
		}
	}
	if err == nil {
		err = ch.failure
	}
	arrived := err == nil && ch.receiver.has(partition)
	p.engine.Unlock()
	return arrived, r.Blame(err)
}
