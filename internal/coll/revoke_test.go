package coll

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

func TestRevokingEndsCallsOnSharedMemory(t *testing.T) {
	const context = 64
	for seed := range uint64(12) {
		s, length := drawSite(seed, 7, true), []int{1, 100_000}[seed%2]
		onHost(t, len(s.hosts), testPool, func(h hosted) {
			team := s.team(h.Runner, context)
			if team == nil || team.size == 1 {
				return
			}
			for made := range int64(100) {
				if team.rank == 0 && made == callsBeforeShm+2 {
					h.engine.Lock()
					h.engine.Revoke(context, s.members...)
					h.engine.Unlock()
					return
				}
				values := slices.Repeat([]int64{made}, length)
				data := datatype.At(unsafe.Pointer(&values[0]), length, datatype.Int64)
				if err := team.Perform(&Call{Kind: Allreduce, Op: reduce.Sum, InPlace: true, Receive: data}); err != nil {
					if !errors.Is(err, mpierr.Revoked) || made <= callsBeforeShm {
						t.Errorf("seed %d, call %d: %v", seed, made, err)
					}
					return
				}
				if want := made * int64(team.size); slices.Min(values) != want || slices.Max(values) != want {
					t.Errorf("seed %d, call %d: a sum is not %d", seed, made, want)
				}
			}
			t.Errorf("seed %d: the calls went on", seed)
		})
	}
}

// Rank 1 is held up between publishing its address and getting its block. Meanwhile rank 0's call is revoked,
// and its program reuses the send buffer.
func TestNobodySucceedsWithBlocksFromARevokedSender(t *testing.T) {
	const context, length = 64, transport.DirectFrom
	slowEngine := make(chan *p2p.Engine, 1)
	onHostWith(t, 2, shm.Config{PoolSize: testPool, SingleCopy: true}, func(h hosted) {
		team := h.warmTeam(t, context)
		team.shm.directFrom = length
		report(t, team.Barrier())
		b, out, in := team.shm, slices.Repeat([]byte{1}, 2*length), make([]byte, 2*length)
		awaitSlot := func(rank int, round uint64) {
			for atomic.LoadUint64(&b.members[rank].segment.slots[round%slotsPerSegment].round) < round {
				runtime.Gosched()
			}
		}
		if first := b.round + 1; h.rank == 1 {
			slowEngine <- h.engine
		} else {
			slow := <-slowEngine
			awaitSlot(1, first)
			slow.Lock()
			defer slow.Unlock()
			go func() {
				awaitSlot(0, first+1)
				h.engine.Lock()
				h.engine.Revoke(context, b.members[1].process)
				h.engine.Unlock()
			}()
		}
		err := team.Perform(&Call{Kind: Alltoall, Send: datatype.Bytes(out[:length]), Receive: datatype.Bytes(in[:length])})
		if clear(out); !errors.Is(err, mpierr.Revoked) {
			t.Errorf("rank %d got %v, and a block of %ds", h.rank, err, in[0])
		}
	})
}
