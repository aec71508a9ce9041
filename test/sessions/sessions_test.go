// Package sessions tests how programs that use sessions begin, end and get stuck.
package sessions

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/highball-mpi/highball/test/prefix"
)

func TestLives(t *testing.T) {
	program := prefix.Compile(t, "testdata/lives.c")
	const forgotten = `rank 0 has not called MPI_Pready for partition 7 of the 8 in its send to rank 1, tag 5, on "ours"`
	for _, c := range []struct {
		ranks          int
		command        string
		out, complaint string
	}{
		{3, "JOB twice", "3 3", ""},
		{3, "--mca btl self,tcp JOB twice", "3 3", ""},
		{3, "JOB some", "2", ""},
		{3, "JOB after", "3", ""},
		{3, "--mca btl self,tcp JOB around", "3 3", ""},
		{2, "JOB handler", "2", ""},
		{2, "JOB fork", "2 2", ""},
		{2, "JOB compute FILE", "2", ""},
		{2, "--mca btl self,tcp JOB compute FILE", "2", ""},
		{3, "JOB deserted", "", "rank 2 exited without calling MPI_Init"},
		{1, "JOB unclosed", "", "rank 0 exited without calling MPI_Session_finalize"},
		{2, "JOB lopsided", "2", ""},
		{2, "JOB leaves 0", "", "deadlock: rank 1 waits in MPI_Comm_create_from_group for rank 0, which has exited"},
		{2, "JOB leaves 1", "", "deadlock: rank 0 waits in MPI_Comm_create_from_group for rank 1, which has exited"},
		{3, "JOB outlives", "2", ""},
		{2, "JOB orphan", "", "belongs to a job that has ended"},
		{2, "JOB unstarted", "", "MPI_Wait for a partitioned send to rank 1, tag 5, on \"ours\" lives.c"},
		{2, "JOB ordinary", "", "hint: a partitioned send matches only a partitioned receive"},
		{1, "JOB world", "", "MPI_COMM_WORLD, which exists only between MPI_Init and MPI_Finalize"},
		{2, "JOB stuck", "", "deadlock: rank 0 waits for a message that rank 1 will never send"},
		{2, "JOB forget", "", "deadlock: " + forgotten},
		{2, "JOB forget-and-wait", "", "deadlock: " + forgotten},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			arguments := strings.Fields(c.command)
			for i, word := range arguments {
				arguments[i] = strings.NewReplacer("JOB", program, "FILE", filepath.Join(t.TempDir(), "done")).Replace(word)
			}
			r := prefix.Run(t, c.ranks, arguments...)
			if words(r.Stdout) != c.out || (r.Status != 0) != (c.complaint != "") || !strings.Contains(words(r.Stderr), c.complaint) {
				t.Errorf("want %q and the complaint %q, got %v", c.out, c.complaint, r)
			}
		})
	}
	t.Run("with no launcher", func(t *testing.T) {
		if r := prefix.Exec(t, nil, program, "around").MustSucceed(t); words(r.Stdout) != "1 1" {
			t.Error(r)
		}
	})
}

func TestOnlyAThreadThatCannotRunAllowsProof(t *testing.T) {
	program := prefix.Compile(t, "testdata/late.c")
	var group sync.WaitGroup // these jobs mostly sleep
	for how, stuck := range map[string]bool{"sleeps": false, "times-out": false, "is-woken": false, "is-never-woken": true} {
		group.Go(func() {
			t.Run(how, func(t *testing.T) {
				if r := prefix.Run(t, 2, program, how); (r.Status != 0) != stuck || strings.Contains(r.Stderr, "deadlock") != stuck {
					t.Error(r)
				}
			})
		})
	}
	group.Wait()
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }
