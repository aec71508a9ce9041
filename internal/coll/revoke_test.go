package coll

import (
	"errors"
	"slices"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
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
