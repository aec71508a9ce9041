package snapshot_test

import (
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/diagnose"
)

func TestASnapshotIsShortHoweverManyCollectivesAreOpen(t *testing.T) {
	const open = 5000
	j := newJob(1, 2)
	j.setup.UnexpectedLimit = 1 << 24
	j.run(func(r *rank) {
		for i := 0; i < open && r.ID() == 0; i++ {
			_, _ = r.World().Icollective(&coll.Call{Kind: coll.Bcast, Root: 1, Receive: datatype.Bytes(make([]byte, 1))})
		}
		receive, _ := r.World().Irecv(datatype.Bytes(nil), 1-r.ID(), 0)
		_ = comm.WaitAll([]comm.Request{receive}, nil)
	})
	j.expect(t, false, diagnose.Deadlock)
	if steps := strings.Count(j.findings[0].Text(true), "has begun"); steps == 0 || steps > open/4 {
		t.Errorf("the report lists %d steps of %d collectives", steps, open)
	}
}
