package stuck

import (
	"sync"
	"testing"

	"github.com/highball-mpi/highball/test/prefix"
)

func TestWindows(t *testing.T) {
	const source = "testdata/windows.c"
	program := prefix.Compile(t, source, "-O0")
	var group sync.WaitGroup
	for _, c := range []struct {
		name, btl string
		ranks     int
		patterns  []string
	}{
		{"crossed", "sm,self", 2, []string{`rank 0 +MPI_Win_lock for an exclusive lock on rank 1 that rank 1 holds, on window "ledger"`, at(t, source, "/* crossed */")}},
		{"behind-a-writer", "sm,self", 3, []string{"rank 2 waits for a shared lock on rank 1 that rank 0 holds"}},
		{"behind-a-writer", "tcp,self", 3, []string{"rank 2 waits for a shared lock on rank 1 that rank 0 holds"}},
		{"fence", "sm,self", 2, []string{`MPI_Win_fence on window #1 \(ranks 0-1\), waiting for rank 1`}},
		{"start", "sm,self", 2, []string{"MPI_Win_start for rank 1 to call MPI_Win_post"}},
		{"wait", "sm,self", 2, []string{"rank 0 waits for rank 1 to call MPI_Win_complete, and rank 1 waits for rank 0 in MPI_Win_free"}},
		{"free", "sm,self", 2, []string{"rank 0 waits in MPI_Win_free for rank 1, which is in MPI_Finalize"}},
	} {
		together(t, &group, c.name, func(t *testing.T) {
			says(t, fails(t, c.ranks, "--mca", "btl", c.btl, program, c.name), append(c.patterns, "highball: deadlock: ")...)
		})
	}
	together(t, &group, "test", func(t *testing.T) {
		says(t, stalls(t, 2, program, "test"), "no progress", "MPI_Win_test", "rank 1 to call MPI_Win_complete")
	})
	for name, ranks := range map[string]int{"slow": 4, "polled-epochs": 2} {
		together(t, &group, name, func(t *testing.T) {
			if report := finishes(t, ranks, "1", program, name); report != "" {
				t.Errorf("a false alarm:\n%s", report)
			}
		})
	}
	group.Wait()
}
