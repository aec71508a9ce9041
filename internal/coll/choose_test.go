package coll

import (
	"reflect"
	"testing"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/transport"
)

func nameOf(a algorithm) string {
	for _, s := range subjects() {
		if reflect.ValueOf(s.algorithm).Pointer() == reflect.ValueOf(a).Pointer() {
			return s.name
		}
	}
	return "an algorithm that the tests do not list"
}

// regularCall describes blocks of the given bytes. It has no memory, so it can only be recorded.
func regularCall(kind Kind, bytes int, op *reduce.Op) *Call {
	b := datatype.Buffer{Count: bytes / 8, Type: datatype.Float64}
	c := &Call{Kind: kind, Op: op, Send: b, Receive: b}
	c.Send = c.Send.Shift(1 << 50)
	return c
}

func TestChoose(t *testing.T) {
	const k, m = 1 << 10, 1 << 20
	ordered := userOp(compose, false)
	for _, c := range []struct {
		kind        Kind
		size, bytes int
		op          *reduce.Op
		want        string
	}{
		{Bcast, 64, 8, nil, "bcastBinomial"},
		{Bcast, 2, 64 * m, nil, "bcastBinomial"},
		{Bcast, 8, 64 * m, nil, "bcastChain"},
		{Bcast, 1000, 8 * m, nil, "bcastBinaryTree"},
		{Gather, 64, 8, nil, "gatherBinomial"},
		{Gather, 64, 8 * k, nil, "gatherLinear"},
		{Gather, 1000, k, nil, "gatherLinear"},
		{Scatter, 64, 8, nil, "scatterBinomial"},
		{Scatter, 4, 8, nil, "scatterLinear"},
		{Allgather, 10000, 8, nil, "allgatherBruck"},
		{Allgather, 8, 64 * k, nil, "allgatherRing"},
		{Alltoall, 64, 8, nil, "alltoallBruck"},
		{Alltoall, 64, 4 * k, nil, "alltoallPairwise"},
		{Reduce, 8, 8, reduce.Sum, "reduceBinomial"},
		{Reduce, 8, m, ordered, "reduceHalving"},
		{Allreduce, 2, 8, reduce.Sum, "allreduceDoubling"},
		{Allreduce, 8, m, reduce.Sum, "allreduceHalving"},
		{Allreduce, 7, m, reduce.Sum, "allreduceRing"},
		{Allreduce, 7, m, ordered, "allreduceHalving"},
		{ReduceScatterBlock, 8, 8, reduce.Sum, "reduceScatterDoubling"},
		{ReduceScatterBlock, 8, m, reduce.Sum, "reduceScatterPairwise"},
		{Scan, 8, 8, reduce.Sum, "scanDoubling"},
		{Exscan, 8, 64 * m, reduce.Sum, "scanChain"},
	} {
		for _, rank := range []int{0, c.size - 1} {
			if got := nameOf(chooseFlat(regularCall(c.kind, c.bytes, c.op), rank, c.size, defaultChunk)); got != c.want {
				t.Errorf("kind %d, %d bytes, rank %d of %d: chose %s, want %s", c.kind, c.bytes, rank, c.size, got, c.want)
			}
		}
	}
}

// A tally sums up a schedule that was recorded but not played.
type tally struct {
	longestPass, scratch int
	sent, received       map[int]int // bytes, by peer
}

// idleTeam returns a team that can plan, but not send.
func idleTeam(m Machine, rank, size int) Team {
	engine := p2p.New(transport.Closed{}, p2p.Config{Self: rank, Size: size})
	return NewRunner(engine, m).NewTeam(0, rank, size, nil)
}

func dryRun(c *Call, rank, size int) tally {
	team := idleTeam(Machine{}, rank, size)
	s := team.schedule(c, team.choose(c), callID{})
	s.request = new(p2p.Request)
	total := tally{sent: map[int]int{}, received: map[int]int{}}
	for pass, more := 0, true; more; pass++ {
		s.steps = s.steps[:0]
		more = s.algorithm(&s.view, &s.call, pass)
		total.longestPass = max(total.longestPass, len(s.steps))
		for _, st := range s.steps {
			switch st.action {
			case sendStep:
				total.sent[st.peer] += st.src.Size()
			case receiveStep:
				total.received[st.peer] += st.dst.Size()
			}
		}
	}
	for _, area := range s.areas {
		total.scratch += len(area)
	}
	return total
}

// Past 2 GiB and 2^31 elements, every byte that is sent is received, in bounded space.
func TestHugeMessages(t *testing.T) {
	const size, bytes = 5, 1<<31 + 12344
	gappy := must(datatype.Resized(datatype.Uint8, 0, 2))
	for _, kind := range []Kind{Bcast, Gather, Scatter, Allgather, Alltoall, Reduce, Allreduce, ReduceScatterBlock, Scan} {
		c := regularCall(kind, 0, reduce.Sum)
		c.Send.Count, c.Send.Type = bytes, gappy
		c.Receive.Count, c.Receive.Type = bytes, gappy
		c.InPlace = kind == Alltoall
		var ranks []tally
		for rank := range size {
			ranks = append(ranks, dryRun(c, rank, size))
		}
		moved := 0
		for rank, r := range ranks {
			if r.longestPass > 8*size || r.scratch > 10*defaultChunk {
				t.Errorf("kind %d, rank %d: %d steps in a pass and %d bytes of scratch", kind, rank, r.longestPass, r.scratch)
			}
			for peer, p := range ranks {
				if r.sent[peer] != p.received[rank] {
					t.Errorf("kind %d: rank %d sends %d bytes to rank %d, which receives %d", kind, rank, r.sent[peer], peer, p.received[rank])
				}
				moved += r.sent[peer]
			}
		}
		if moved < (size-1)*bytes {
			t.Errorf("kind %d: only %d bytes moved", kind, moved)
		}
	}
}

func TestLargeTeamsUseFewPeers(t *testing.T) {
	const size = 10000
	for _, kind := range []Kind{Barrier, Bcast, Gather, Scatter, Allgather, Alltoall, Reduce, Allreduce, ReduceScatterBlock, Scan, Exscan} {
		for _, rank := range []int{0, 1, 4096, size - 1} {
			r := dryRun(regularCall(kind, 8, reduce.Sum), rank, size)
			if peers := max(len(r.sent), len(r.received)); peers == 0 || peers > ceilLog2(size) || r.scratch > 2*defaultChunk {
				t.Errorf("kind %d, rank %d: %d peers and %d bytes of scratch", kind, rank, peers, r.scratch)
			}
		}
	}
}
