package coll

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

const testPool = 4 << 20

// A hosted is one process of a job on real shared memory.
type hosted struct {
	*Runner
	rank, size int
}

func (h hosted) team(context uint64) *Team {
	return new(h.NewTeam(context, h.rank, h.size, reversed(h.size)))
}

// warmTeam returns a team that has asked for shared memory.
func (h hosted) warmTeam(t *testing.T, context uint64) *Team {
	team := h.team(context)
	for range callsBeforeShm {
		report(t, team.Perform(&Call{Kind: Barrier}))
	}
	return team
}

// onHost runs body on each rank, without the engine's lock: in a job whose ranks spin, and then in
// one that is oversubscribed.
func onHost(t *testing.T, size, pool int, body func(h hosted)) {
	config := shm.Config{PoolSize: pool}
	for _, config.Oversubscribed = range []bool{false, true} {
		if runJob(t, size, config, body); t.Failed() {
			t.Fatalf("with %d ranks, oversubscribed %t", size, config.Oversubscribed)
		}
	}
}

func runJob(t *testing.T, size int, config shm.Config, body func(h hosted)) {
	job, local := fmt.Sprintf("coll-%d-%x", os.Getpid(), rand.Uint64()), make([]int, size)
	for id := range local {
		local[id] = id
	}
	var ranks, servers sync.WaitGroup
	var transports []*shm.Transport
	for id := range size {
		transports = append(transports, must(shm.New(shm.Config{
			Job: job, Self: id, Local: local, PoolSize: config.PoolSize, Oversubscribed: config.Oversubscribed, InProcess: true,
			Fail: func(err error) { panic(err) },
		})))
	}
	for id, host := range transports {
		e := p2p.New(host, p2p.Config{Self: id, Size: size, UnexpectedLimit: 1 << 20})
		servers.Go(e.ProgressAsync)
		ranks.Go(func() {
			body(hosted{NewRunner(e, Machine{}), size - 1 - id, size})
			e.Lock()
			e.Flush()
			e.Unlock()
		})
	}
	ranks.Wait()
	for _, host := range transports {
		host.Stop()
	}
	servers.Wait()
	for _, host := range transports {
		report(t, host.Close())
	}
}

func runTrials(t *testing.T, team *Team, seed uint64, counts []int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for _, count := range counts {
		for _, kind := range []Kind{Barrier, Bcast, Gather, Scatter, Allgather, Alltoall, Reduce, Allreduce, Scan} {
			tr := newTrial(subject{}.draw(rng, kind, int(team.size), count), int(team.rank))
			tr.load(0)
			report(t, tr.check(team.Perform(&tr.call)))
		}
	}
}

func TestSharedMemory(t *testing.T) {
	for _, size := range []int{2, 3, 4, 7, maxNodeGroup} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			onHost(t, size, testPool, func(h hosted) {
				team := h.warmTeam(t, 1)
				if team.shm == nil {
					t.Error("the team has no shared memory")
					return
				}
				runTrials(t, team, uint64(size), []int{0, 1, 2, 3, 6, 7, 33, 100})
				if size < 5 {
					runTrials(t, team, uint64(size), []int{largeBuffer/itemSize + 1})
				}
				// With small buffers, short calls take several rounds, or go by message.
				report(t, team.Perform(&Call{Kind: Barrier}))
				team.shm.bufferSize = smallBuffer
				runTrials(t, team, uint64(size), []int{3000 / size, 9000 / size, 20000 / size}[:3-size/16])
			})
		})
	}
}

// Trials draw derived types mostly, so here the predefined one meets them on other ranks.
func TestShortPlainCalls(t *testing.T) {
	for _, size := range []int{2, 3} {
		onHost(t, size, testPool, func(h hosted) {
			team, rng := h.warmTeam(t, 1), rand.New(rand.NewPCG(uint64(size), 0))
			for range 30 {
				runTrials(t, team, rng.Uint64(), []int{1, 2, 3, 6})
			}
			runTrials(t, team, rng.Uint64(), []int{2*pipelineChunk/itemSize + 1, (pipelineDepth+1)*pipelineChunk/itemSize + 1}[:4-size])
			for count := 1; count <= maxInline/4+1; count++ {
				in, out := slices.Repeat([]int32{int32(count << h.rank)}, count), make([]int32, count)
				buffer := func(x []int32) datatype.Buffer {
					return datatype.At(unsafe.Pointer(&x[0]), count, datatype.Int32)
				}
				c := Call{Kind: Allreduce, Op: reduce.Sum, Send: buffer(in), Receive: buffer(out), InPlace: count%2 == 0}
				if c.InPlace {
					copy(out, in)
				}
				if report(t, team.Perform(&c)); !slices.Equal(out, slices.Repeat([]int32{int32(count * (1<<size - 1))}, count)) {
					t.Errorf("%d ranks, %d elements: the sums are %v", size, count, out)
				}
			}
		})
	}
}

func TestASlotIsAPairOfCacheLines(t *testing.T) {
	if size := unsafe.Sizeof(slot{}); size != 2*cpu.Line || uintptr(buffersAt)%size != 0 {
		t.Errorf("a slot has %d bytes, and the buffers begin at %d", size, buffersAt)
	}
}

func TestPayloadsAroundTheSizeOfASlot(t *testing.T) {
	for size := 2; size <= 4; size++ {
		onHost(t, size, testPool, func(h hosted) {
			whole, each := maxInline/itemSize, maxInline/itemSize/(size-1)
			runTrials(t, h.warmTeam(t, 1), uint64(size), []int{each, each + 1, whole, whole + 1, alwaysFits / itemSize, alwaysFits/itemSize + 1})
		})
	}
}

// One pair is folded where it lies. Several have padding between them, so their packed form will not do.
func TestPaddedPairs(t *testing.T) {
	type pair struct {
		value          float64
		index, padding int32
	}
	for size := 2; size <= 3; size++ {
		onHost(t, size, testPool, func(h hosted) {
			team := h.warmTeam(t, 1)
			for _, count := range []int{1, 2, 1000} {
				in, out, want := make([]pair, count), slices.Repeat([]pair{{padding: -1}}, count), make([]pair, count)
				for i := range in {
					in[i] = pair{float64((i + h.rank) % size), int32(h.rank), 0}
					want[i] = pair{float64(size - 1), int32(size - 1 - i%size), -1}
				}
				buffer := func(x []pair) datatype.Buffer { return datatype.At(unsafe.Pointer(&x[0]), count, datatype.DoubleInt) }
				if report(t, team.Perform(&Call{Kind: Allreduce, Op: reduce.MaxLoc, Send: buffer(in), Receive: buffer(out)})); !slices.Equal(out, want) {
					t.Errorf("%d ranks, %d pairs: the first is %v, not %v", size, count, out[0], want[0])
				}
			}
		})
	}
}

func TestALongAlltoallWithGapsOnOneRankOnly(t *testing.T) {
	const size, count = 3, largeBuffer / 4
	spaced := must(datatype.Resized(datatype.Int32, 0, 8))
	onHost(t, size, testPool, func(h hosted) {
		team := h.warmTeam(t, 1)
		report(t, team.Barrier())
		for _, gapsIn := range []string{"neither", "send", "receive"} {
			buffer := func(name string) (b datatype.Buffer, words []int32, stride int) {
				b, stride = datatype.Buffer{Count: count, Type: datatype.Int32}, 1
				if name == gapsIn && h.rank == 1 {
					b.Type, stride = spaced, 2
				}
				words = make([]int32, size*count*stride)
				return datatype.At(unsafe.Pointer(&words[0]), count, b.Type), words, stride
			}
			send, out, outStride := buffer("send")
			receive, in, inStride := buffer("receive")
			for i := range size * count {
				out[i*outStride] = int32(i*size + h.rank)
			}
			report(t, team.Perform(&Call{Kind: Alltoall, Send: send, Receive: receive}))
			for i := range size * count {
				if want := int32((h.rank*count+i%count)*size + i/count); in[i*inStride] != want {
					t.Errorf("gaps in %s: element %d is %d, not %d", gapsIn, i, in[i*inStride], want)
					break
				}
			}
		}
	})
}

func TestALongAlltoallInPlaceOnOneRankOnly(t *testing.T) {
	const size, length = 3, largeBuffer
	onHost(t, size, testPool, func(h hosted) {
		team := h.warmTeam(t, 1)
		out := slices.Repeat([]byte{byte(h.rank + 1)}, size*length)
		in := slices.Clone(out)
		report(t, team.Perform(&Call{Kind: Alltoall, InPlace: h.rank == 1, Send: datatype.Bytes(out[:length]), Receive: datatype.Bytes(in[:length])}))
		for i, got := range in {
			if want := byte(i/length + 1); got != want {
				t.Errorf("rank %d: byte %d is %d, not %d", h.rank, i, got, want)
				break
			}
		}
		report(t, team.Barrier())
	})
}

func TestTeamsThatKeepToMessages(t *testing.T) {
	for _, job := range []struct{ size, pool int }{{3, 0}, {maxNodeGroup + 1, testPool}} {
		onHost(t, job.size, job.pool, func(h hosted) {
			team := h.warmTeam(t, 1)
			if team.shm != nil {
				t.Errorf("%+v has shared memory", job)
			}
			runTrials(t, team, 1, []int{5})
		})
	}
}

func TestOneMemberWithoutRoom(t *testing.T) {
	onHost(t, 3, testPool, func(h hosted) {
		for h.rank == 1 && h.arena.take(h.engine.Host().Arena(), true).count > 0 {
			continue
		}
		team := h.warmTeam(t, 1)
		if team.shm != nil || h.rank != 1 && len(h.arena.taken) > 0 {
			t.Errorf("rank %d kept a segment", h.rank)
		}
		runTrials(t, team, 1, []int{5})
	})
}

func TestFreedSegmentsAreReused(t *testing.T) {
	onHost(t, 3, testPool, func(h hosted) {
		for i := range uint64(100) {
			team := h.warmTeam(t, i)
			if team.shm == nil || len(h.arena.taken) > 1 {
				t.Errorf("team %d: shared memory %t, %d places taken", i, team.shm != nil, len(h.arena.taken))
			}
			runTrials(t, team, i, []int{9})
			team.Free()
		}
	})
}

func TestSegmentOutlastsItsSlowestReader(t *testing.T) {
	freed := make(chan struct{})
	onHost(t, 2, testPool, func(h hosted) {
		first, second, word := h.warmTeam(t, 1), h.team(2), []byte("sent")
		bcast := &Call{Kind: Bcast, Receive: datatype.Bytes(word)}
		if h.rank == 0 {
			report(t, first.Perform(bcast))
			first.Free()
			freed <- struct{}{}
		} else {
			<-freed
		}
		for range 2 * callsBeforeShm {
			report(t, second.Perform(&Call{Kind: Barrier}))
		}
		if h.rank == 1 {
			clear(word)
			if report(t, first.Perform(bcast)); string(word) != "sent" {
				t.Errorf("got %q", word)
			}
		}
	})
}

func TestRunAheadIsBounded(t *testing.T) {
	for _, length := range []int{1, 1000} {
		var finished atomic.Int64
		onHost(t, 3, testPool, func(h hosted) {
			finished.Store(0)
			team, data := h.warmTeam(t, 1), make([]byte, length)
			for i := range 500 {
				if data[length-1] = byte(i + h.rank); h.rank > 0 && int(finished.Load()) > i+slotsPerSegment {
					t.Errorf("the root has finished %d calls, and rank %d only %d", finished.Load(), h.rank, i)
				}
				report(t, team.Perform(&Call{Kind: Bcast, Receive: datatype.Bytes(data)}))
				if data[length-1] != byte(i) {
					t.Errorf("call %d delivered %d", i, data[length-1])
				}
				if h.rank == 0 {
					finished.Add(1)
				}
			}
		})
	}
}

func TestThreadsOnDifferentTeams(t *testing.T) {
	onHost(t, 3, testPool, func(h hosted) {
		var threads sync.WaitGroup
		for i := range uint64(4) {
			threads.Go(func() {
				team := h.team(i)
				runTrials(t, team, i, []int{1, 2, 40, 3000, 1, 5, 40})
				team.Free()
			})
		}
		threads.Wait()
	})
}

func TestSharedMemoryGivesTheBitsOfMessages(t *testing.T) {
	for _, size := range []int{2, 3, 6, 7, 8} {
		onHost(t, size, testPool, func(h hosted) {
			team, rng := h.warmTeam(t, 1), rand.New(rand.NewPCG(uint64(h.rank), 0))
			for i, count := range []int{5, 500, 5000, 40000} {
				in := make([]float64, count)
				for i := range in {
					in[i] = math.Ldexp(rng.NormFloat64(), rng.IntN(40))
				}
				sum := func(team *Team, kind Kind) []float64 {
					x := slices.Clone(in)
					b := datatype.At(unsafe.Pointer(&x[0]), count, datatype.Float64)
					report(t, team.Perform(&Call{Kind: kind, Root: 1, Op: reduce.Sum, Send: b, Receive: b, InPlace: kind == Allreduce || h.rank == 1}))
					return x
				}
				fresh, without := h.team(uint64(10+i)), h.team(uint64(20+i))
				without.performed, without.oneHost = callsBeforeShm, true
				for _, kind := range []Kind{Allreduce, Reduce} {
					if got := sum(team, kind); !slices.Equal(got, sum(fresh, kind)) || !slices.Equal(got, sum(without, kind)) {
						t.Errorf("%d ranks, kind %d, %d elements: the sums differ", size, kind, count)
					}
				}
				fresh.Free()
			}
		})
	}
}

// Rank 1 gives half the count of the others. Nobody hangs, and the team goes on.
func TestTruncationOnSharedMemory(t *testing.T) {
	onHost(t, 3, testPool, func(h hosted) {
		team := h.warmTeam(t, 1)
		for _, n := range []int{8, 4000, largeBuffer + 2} {
			if h.rank == 1 {
				n /= 2
			}
			for _, kind := range []Kind{Bcast, Scatter, Gather, Allgather, Alltoall, Reduce, Allreduce} {
				send, receive := slices.Repeat([]byte{1}, 3*n), make([]byte, 4*n)
				c := Call{Kind: kind, Op: reduce.BitOr, Send: datatype.Bytes(send[:n]), Receive: datatype.Bytes(receive[:n])}
				if kind == Gather || kind == Reduce {
					c.Root = 1
				}
				if err := team.Perform(&c); h.rank == 1 && mpierr.ClassOf(err) != mpierr.Truncate {
					t.Errorf("kind %d, %d bytes: got %v, want truncation", kind, n, err)
				}
				if slices.Contains(receive[3*n:], 1) {
					t.Errorf("kind %d wrote past its buffer", kind)
				}
			}
		}
		runTrials(t, team, 1, []int{5})
	})
}

func TestPanicInOperationFreesTheLock(t *testing.T) {
	op := reduce.NewOp(func(_, _ datatype.Buffer) { panic("no luck") }, true)
	onHost(t, 2, testPool, func(h hosted) {
		for _, team := range []*Team{h.team(1), h.warmTeam(t, 2)} {
			func() {
				defer func() {
					if recover() == nil {
						t.Error("the operation did not panic")
					}
				}()
				report(t, team.Perform(&Call{Kind: Allreduce, InPlace: true, Op: op, Receive: datatype.Bytes([]byte{1})}))
			}()
			runTrials(t, team, 1, []int{5})
		}
	})
}
