package comm_test

import (
	"context"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

func TestProcNull(t *testing.T) {
	want := comm.Status{Source: comm.ProcNull, Tag: comm.AnyTag}
	simulate(t, 1, func(world *comm.Comm) {
		buf := ints([]int{5})
		check(world.Send(buf, comm.ProcNull, 0, comm.Buffered))
		r := must(world.Irecv(buf, comm.ProcNull, 3))
		both := must(world.IsendrecvReplace(buf, comm.ProcNull, 0, comm.ProcNull, 0))
		for _, status := range []comm.Status{
			must(world.Recv(buf, comm.ProcNull, 3)),
			must(r.Wait()),
			must(both.Wait()),
			must(world.SendrecvReplace(buf, comm.ProcNull, 0, comm.ProcNull, 0)),
			must(world.Probe(context.Background(), comm.ProcNull, 0)),
			must(must(world.Improbe(comm.ProcNull, 0)).Recv(buf)),
		} {
			equal(t, "the status", status, want)
		}
	})
}

func TestReplaceRotatesARing(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		right, left := (world.Rank()+1)%3, (world.Rank()+2)%3
		for _, length := range []int{1, 3000} {
			data := slices.Repeat([]int{world.Rank()}, length)
			equal(t, "the source", must(world.SendrecvReplace(ints(data), right, 0, left, 0)).Source, int32(left))
			r := must(world.IsendrecvReplace(ints(data), right, 1, comm.AnySource, 1))
			equal(t, "the size", must(r.Wait()).Size, 8*length)
			equal(t, "two steps round", slices.Equal(data, slices.Repeat([]int{right}, length)), true)
		}
	})
}

func TestMatchedProbeHidesItsMessage(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		if world.Rank() == 0 {
			check(comm.WaitAll([]comm.Request{
				must(world.Isend(ints([]int{1, 1}), 1, 4, comm.Standard)),
				must(world.Isend(ints([]int{2}), 1, 4, comm.Standard)),
			}, nil))
			return
		}
		equal(t, "the probed size", must(world.Probe(context.Background(), 0, comm.AnyTag)).Size, 16)
		m, got := must(world.Mprobe(context.Background(), comm.AnySource, 4)), []int{0, 0}
		must(world.Recv(ints(got), 0, 4))
		equal(t, "the other message", got[0], 2)
		equal(t, "the status", must(m.Recv(ints(got))), m.Status())
		equal(t, "the matched message", got[0], 1)
		refused(t, failure(m.Recv(ints(got))), mpierr.Request, "already")
		equal(t, "a third message", must(world.Improbe(0, 4)).IsNull(), true)
	})
}

func TestBufferedSendsFitTheirAllowance(t *testing.T) {
	const length, messages = 20_000, 3
	simulate(t, 2, func(world *comm.Comm) {
		data, peer := make([]int, length), 1-world.Rank()
		buffer, attachment := world.Process().SendBuffer(), comm.Attachment{Size: messages * (8*length + 96)}
		refused(t, world.Send(ints(data), peer, 0, comm.Buffered), mpierr.Buffer, "attached")
		check(buffer.Attach(attachment))
		refused(t, buffer.Attach(attachment), mpierr.Buffer, "already")
		refused(t, world.Send(ints(make([]int, 4*length)), peer, 0, comm.Buffered), mpierr.Buffer, "640000 bytes")
		for range 2 {
			for i := range messages {
				data[length-1] = i
				check(world.Send(ints(data), peer, 0, comm.Buffered))
			}
			flush := buffer.Iflush()
			for i := range messages {
				must(world.Recv(ints(data), peer, 0))
				equal(t, "the message", data[length-1], i)
			}
			must(flush.Wait())
		}
		equal(t, "what was detached", buffer.Detach(), attachment)
	})
}

func TestCommunicatorsBufferComesFirst(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		check(world.Process().SendBuffer().Attach(comm.Attachment{Automatic: true}))
		check(world.SendBuffer().Attach(comm.Attachment{Size: 100}))
		refused(t, world.Send(ints([]int{1}), 0, 0, comm.Buffered), mpierr.Buffer, "100")
		world.SendBuffer().Detach()
		check(world.Send(ints([]int{1}), 0, 0, comm.Buffered))
		must(world.Recv(ints([]int{0}), 0, 0))
	})
}
