package coll

import (
	"math"
	"time"
)

// A Network is the model by which teams that span hosts choose their algorithms: a message of n
// bytes takes α + nβ, and a host sends one at a time. It must be the same in every process.
type Network struct {
	Latency        time.Duration // α
	BytesPerSecond float64       // 1/β
}

const (
	// A longer message goes by rendezvous.
	modelEagerLimit = 64 << 10
	// Of α, the part that a sender or receiver can't overlap with its other messages.
	overheadShare = 0.1
	// A shorter chunk saves less than it costs in passes.
	leastChunk = 4 << 10
)

// An option is a way to perform a call, and what the model says of it.
type option struct {
	name      string
	algorithm algorithm
	seconds   float64
	stream
}

// A stream is the shape of a pipelined broadcast. It is zero for any other algorithm.
type stream struct{ fanout, grain int }

// A problem is what the ranks of a call agree on.
type problem struct {
	kind  Kind
	size  int // of the team
	bytes int // of the message, or of one rank's block
	chunk int // the most that may be staged

	divisible, commutative, inPlace bool
	// relayed says that the ranks are hosts' leaders, which pass a broadcast on. Then even two
	// gain by a pipeline, and a message goes whole only if it fits a chunk.
	relayed bool
}

func problemOf(c *Call, rank, size, chunk int) problem {
	p := problem{kind: c.Kind, size: size, chunk: chunk, inPlace: c.InPlace}
	switch c.Kind {
	case Bcast, Allgather, Alltoall, ReduceScatterBlock:
		p.bytes = c.Receive.Size()
	case Allgatherv, ReduceScatter:
		p.bytes = (c.bytesReceived(0, size, size) + size - 1) / size
	case Gather:
		p.bytes = c.gatheredSize(rank)
	case Scatter:
		p.bytes = c.scatteredSize(rank)
	case Reduce, Allreduce, Scan, Exscan:
		p.bytes, p.divisible, p.commutative = c.input().Size(), c.input().Count >= min(size, 16), c.Op.Commutative()
	}
	return p
}

// NewNetwork takes the units of the parameters.
func NewNetwork(microseconds, megabits int) Network {
	return Network{time.Duration(microseconds) * time.Microsecond, float64(megabits) * 1e6 / 8}
}

func (n Network) known() bool { return n.BytesPerSecond > 0 }

func (n Network) wire(bytes float64) float64 { return bytes / n.BytesPerSecond }

func (n Network) delay(bytes float64) float64 {
	if bytes > modelEagerLimit {
		return 3 * n.Latency.Seconds()
	}
	return n.Latency.Seconds()
}

// message is the time of one, and burst of many that one host sends or receives at once.
func (n Network) message(bytes float64) float64 { return n.delay(bytes) + n.wire(bytes) }

func (n Network) burst(count, bytes float64) float64 {
	return n.delay(bytes) + count*(overheadShare*n.Latency.Seconds()+n.wire(bytes))
}

// doubling is the time of rounds whose messages grow from first bytes, until they have carried total.
func (n Network) doubling(first, total float64, rounds int) (seconds float64) {
	for bytes := first; rounds > 0; bytes, rounds = 2*bytes, rounds-1 {
		seconds += n.message(min(bytes, total))
		total -= min(bytes, total)
	}
	return seconds
}

// passes returns how many a message takes, and the bytes of each.
func passes(bytes, chunk int) (count, each float64) {
	count = math.Ceil(float64(max(bytes, 1)) / float64(chunk))
	return count, float64(bytes) / count
}

// pipeline returns the chunk that streams a message fastest down a tree, and the time.
func (n Network) pipeline(p problem, fanout int) (chunk int, seconds float64) {
	depth := float64(p.size - 1)
	if fanout > 1 {
		depth = float64(ceilLog2(p.size+1) - 1)
	}
	seconds = math.Inf(1)
	for s := p.chunk; s == p.chunk || s >= leastChunk; s /= 2 {
		count, each := passes(p.bytes, s)
		step := n.burst(float64(fanout), each)
		period := step
		if each <= modelEagerLimit { // the sender need not wait, so latencies overlap
			period -= n.delay(each)
		}
		if t := depth*step + (count-1)*period; t < seconds {
			chunk, seconds = s, t
		}
	}
	return chunk, seconds
}

// options calls visit with each algorithm that can solve p.
func (n Network) options(p problem, visit func(option)) {
	size, bytes, rounds := float64(p.size), float64(p.bytes), ceilLog2(p.size)
	others, fits := size-1, p.bytes*p.size <= p.chunk
	consider := func(possible bool, name string, a algorithm, seconds float64) {
		if possible {
			visit(option{name: name, algorithm: a, seconds: seconds})
		}
	}
	switch p.kind {
	case Barrier:
		consider(true, "dissemination", barrierDissemination, float64(rounds)*n.message(0))
	case Bcast:
		consider(!p.relayed || p.bytes <= p.chunk, "binomial tree", bcastBinomial, float64(rounds)*n.message(bytes))
		if p.size > 2 || p.relayed {
			grain, seconds := n.pipeline(p, 2)
			visit(option{"pipelined tree", bcastTunedTree, seconds, stream{2, grain}})
			grain, seconds = n.pipeline(p, 1)
			visit(option{"pipelined chain", bcastTunedChain, seconds, stream{1, grain}})
		}
	case Gather:
		consider(true, "linear", gatherLinear, n.burst(others, bytes))
		consider(fits, "binomial tree", gatherBinomial, n.doubling(bytes, others*bytes, rounds))
	case Scatter:
		consider(true, "linear", scatterLinear, n.burst(others, bytes))
		consider(fits, "binomial tree", scatterBinomial, n.doubling(bytes, others*bytes, rounds))
	case Allgather, Allgatherv:
		consider(true, "ring", allgatherRing, others*n.message(bytes))
		consider(fits, "Bruck", allgatherBruck, n.doubling(bytes, others*bytes, rounds))
	case Alltoall:
		batches := math.Ceil(others / (maxOpen / 2))
		consider(!p.inPlace, "pairwise", alltoallPairwise, max(n.burst(others, bytes), batches*n.message(bytes)))
		consider(p.inPlace, "pairwise swap", alltoallSwap, others*n.message(bytes))
		consider(fits, "Bruck", alltoallBruck, float64(rounds)*n.message(size*bytes/2))
	case ReduceScatterBlock, ReduceScatter:
		count, each := passes(p.bytes, p.chunk)
		consider(true, "pairwise", reduceScatterPairwise, count*others*n.message(each))
		consider(fits, "recursive doubling", reduceScatterDoubling, n.cubeRounds(p.size, 2)*n.message(size*bytes))
	case Scan, Exscan:
		count, each := passes(p.bytes, p.chunk)
		consider(true, "recursive doubling", scanDoubling, count*float64(rounds)*n.message(each))
		consider(count > 1, "pipelined chain", scanChain, (count+size-2)*n.message(each))
	case Reduce:
		count, each := passes(p.bytes, p.chunk)
		consider(true, "binomial tree", reduceBinomial, count*n.cubeRounds(p.size, 1)*n.message(each))
		consider(p.divisible && p.size > 3, "recursive halving", reduceHalving, n.halving(p, reduceChunks, 1))
	case Allreduce:
		count, each := passes(p.bytes, p.chunk)
		consider(true, "recursive doubling", allreduceDoubling, count*n.cubeRounds(p.size, 2)*n.message(each))
		consider(p.divisible, "recursive halving", allreduceHalving, n.halving(p, allreduceChunks, 2))
		count, each = passes(p.bytes, p.size*p.chunk)
		consider(p.divisible && p.commutative, "ring", allreduceRing, count*2*others*n.message(each/size))
	}
}

// cubeRounds counts a cube's dimensions, plus the given extra rounds if size is not a power of two.
func (Network) cubeRounds(size, outside int) float64 {
	q := newCube(size, 0)
	return float64(ceilLog2(q.corners) + min(q.pairs, 1)*outside)
}

func (n Network) halving(p problem, chunks, outside int) float64 {
	q := newCube(p.size, 0)
	count, each := passes(p.bytes, chunks*p.chunk)
	share := each / float64(q.corners)
	return count * (2*n.doubling(share, each-share, ceilLog2(q.corners)) + float64(min(q.pairs, 1)*outside)*n.message(each))
}

// best returns an option with no algorithm for a kind that has only one.
func (n Network) best(p problem) (best option) {
	n.options(p, func(candidate option) {
		if best.algorithm == nil || candidate.seconds < best.seconds {
			best = candidate
		}
	})
	return best
}

// Predict returns the algorithm for a call among so many hosts, and its time in the model. The bytes
// are those of the message, or of one rank's block. A reduction is taken to be a sum of doubles.
func (n Network) Predict(kind Kind, hosts, bytes int) (algorithm string, duration time.Duration) {
	best := n.best(problem{kind: kind, size: hosts, bytes: bytes, chunk: defaultChunk, divisible: bytes/8 >= min(hosts, 16), commutative: true})
	return best.name, time.Duration(best.seconds * float64(time.Second))
}
