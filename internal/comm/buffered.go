package comm

import (
	"maps"
	"math"
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// BufferedOverhead is what a buffered message costs beyond its data. It is the least
// MPI_BSEND_OVERHEAD that any caller may have been compiled with.
const BufferedOverhead = 96

// An Attachment is what a program gives for its buffered sends.
type Attachment struct {
	Address   unsafe.Pointer // nil if the program has given no memory
	Size      int
	Automatic bool // MPI_BUFFER_AUTOMATIC: as much as it takes
}

// A SendBuffer holds buffered messages until they have left. The process has one, and so has
// each session and communicator. A send uses the nearest that is attached.
//
// The attached size is an allowance, so whatever fits in the standard's model implementation fits
// here, whichever overhead the caller reckoned with. Large copies lie in the attached bytes while
// those have a gap for them, and all others in scratch memory.
type SendBuffer struct {
	process    *Process
	comm       *Comm // nil unless it is a communicator's
	attachment Attachment
	attached   bool
	used       int
	held       map[*p2p.Request]struct{} // the sends of messages that have not left
	gaps       *gaps                     // in the attached bytes; nil if there are none
	serial     uint64                    // of the next message
	flushes    []*flush
	batch      *p2p.Request // stands for the messages since the last flush, so that a report can tie them to the next
}

// A flush waits for the messages that were held when it began.
type flush struct {
	op        *operation
	before    uint64
	remaining int
}

// SendBuffer returns the buffer that serves communicators without one of their own.
func (p *Process) SendBuffer() *SendBuffer { return &p.buffer }

// SendBuffer returns the communicator's own buffer.
func (c *Comm) SendBuffer() *SendBuffer { return &c.buffer }

// Attach provides room for buffered sends.
func (b *SendBuffer) Attach(a Attachment) error {
	b.process.engine.Lock()
	defer b.process.engine.Unlock()
	switch {
	case b.attached:
		return mpierr.New(mpierr.Buffer, "a buffer is already attached: detach it first")
	case a.Size < 0 && !a.Automatic:
		return mpierr.New(mpierr.Arg, "the buffer's size, %d, is negative", a.Size)
	}
	b.attachment, b.attached, b.gaps = a, true, nil
	if a.Address != nil && !a.Automatic {
		b.gaps = newGaps(unsafe.Slice((*byte)(a.Address), a.Size))
	}
	return nil
}

// Detach waits until the held messages have left, and returns what was attached: the zero
// Attachment if nothing was.
func (b *SendBuffer) Detach() Attachment {
	b.process.engine.Lock()
	a := b.attachment
	b.attachment, b.attached = Attachment{}, false
	b.process.engine.Unlock()
	b.Flush()
	return a
}

// Flush waits until the messages that are now held have left.
func (b *SendBuffer) Flush() {
	p := b.process
	p.engine.Lock()
	op := b.startFlush()
	p.engine.Wait(&op.Request)
	p.recycle(op)
	p.engine.Unlock()
}

// Iflush starts a Flush.
func (b *SendBuffer) Iflush() Request {
	b.process.engine.Lock()
	defer b.process.engine.Unlock()
	return b.startFlush().handle()
}

func (b *SendBuffer) startFlush() *operation {
	op := b.process.newOperation(b.comm)
	b.process.engine.Begin(&op.Request)
	if len(b.held) == 0 {
		op.finish(emptyStatus())
		return op
	}
	// For a report: the last batch holds up this flush, as does whatever holds up the flush before.
	if b.batch != nil {
		b.batch.Task, b.batch = &p2p.Task{For: &op.Request}, nil
	}
	if last := len(b.flushes) - 1; last >= 0 {
		b.flushes[last].op.Task = &p2p.Task{For: &op.Request}
	}
	b.flushes = append(b.flushes, &flush{op, b.serial, len(b.held)})
	return op
}

// sendBuffered sends a checked message to a real rank without waiting. The lock is held.
func (c *Comm) sendBuffered(buf datatype.Buffer, dest, tag int) error {
	b := &c.buffer
	if s := c.Session(); !b.attached && s != nil {
		b = &s.buffer
	}
	if !b.attached {
		b = &c.process.buffer
	}
	cost := buf.Size() + BufferedOverhead
	if err := b.findRoom(cost); err != nil {
		return err
	}
	e, peer, env := c.process.engine, c.peers.Process(dest), c.envelope(c.rank, tag)
	if e.TrySend(peer, env, buf) {
		return nil
	}
	packed, giveBack, err := b.allocate(buf.Size(), c)
	if err != nil {
		return err
	}
	buf.Pack(packed, 0)
	r := new(p2p.Request)
	if e.Send(r, peer, env, datatype.Bytes(packed), p2p.Standard); r.Done() {
		giveBack(packed)
		return nil
	}
	if b.held == nil {
		b.held = map[*p2p.Request]struct{}{}
	}
	if b.batch == nil {
		b.batch = new(p2p.Request)
	}
	serial := b.serial
	b.serial++
	b.held[r] = struct{}{}
	b.used += cost
	r.Task = &p2p.Task{For: b.batch, Advance: func() {
		giveBack(packed)
		b.release(r, serial, cost)
	}}
	if b.attachment.Automatic {
		e.FreeCopy(r)
	}
	return nil
}

// allocate finds memory for the copy of a message on c.
func (b *SendBuffer) allocate(size int, c *Comm) (packed []byte, giveBack func([]byte), err error) {
	const least = 16 << 10 // smaller ones could leave so many gaps that a search takes longer than the copy
	// MPI_Finalize hands the process's buffer back to the program, and waits for no session's sends.
	outlasts := b == &b.process.buffer && c.Session() != nil
	if size >= least && b.gaps != nil && !outlasts {
		if packed = b.gaps.take(size); packed != nil {
			return packed, b.gaps.give, nil
		}
	}
	pool := b.process.engine.Scratch()
	packed, err = pool.Get(size)
	return packed, pool.Put, err
}

func (b *SendBuffer) room() int {
	if b.attachment.Automatic {
		return math.MaxInt
	}
	return b.attachment.Size - b.used
}

func (b *SendBuffer) findRoom(cost int) error {
	if !b.attached {
		return mpierr.New(mpierr.Buffer, "a buffered send needs an attached buffer")
	}
	fits := func() bool { return cost <= b.room() }
	if !fits() && cost <= b.attachment.Size {
		// The program may know that messages have been received before this rank's engine does.
		b.process.engine.FinishMatched(maps.Keys(b.held), finalContext, fits)
	}
	if !fits() {
		return mpierr.New(mpierr.Buffer, "a buffered send of %d bytes needs %d, but only %d of the attached %d are free",
			cost-BufferedOverhead, cost, b.room(), b.attachment.Size)
	}
	return nil
}

func (b *SendBuffer) release(r *p2p.Request, serial uint64, cost int) {
	delete(b.held, r)
	b.used -= cost
	b.flushes = slices.DeleteFunc(b.flushes, func(f *flush) bool {
		if serial < f.before {
			if f.remaining--; f.remaining == 0 {
				f.op.Task = nil
				f.op.finish(emptyStatus())
			}
		}
		return f.remaining == 0
	})
}
