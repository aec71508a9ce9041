package stuck

import (
	"strings"
	"sync"
	"testing"

	"github.com/highball-mpi/highball/test/prefix"
)

func TestCommonMistakes(t *testing.T) {
	program := prefix.Compile(t, stuckSource, "-O0")
	receive := at(t, stuckSource, "void receive_one")
	var group sync.WaitGroup
	for name, patterns := range map[string][]string{
		"recv-recv":                   {"deadlock", "MPI_Recv", receive},
		"send-send":                   {"deadlock", "MPI_Send of 64 MiB", at(t, stuckSource, "MPI_Send(out, LARGE")},
		"ssend-ring":                  {"deadlock", "MPI_Ssend", at(t, stuckSource, "MPI_Ssend(")},
		"wrong-tag":                   {"deadlock", "tag 42", "tag 41"},
		"wrong-comm":                  {"deadlock", "solver"},
		"skipped-barrier":             {"MPI_Barrier on MPI_COMM_WORLD, waiting for rank 3", "rank 3 +MPI_Finalize"},
		"mismatched-collective":       {"MPI_Bcast", "MPI_Reduce", "rank 3"},
		"mismatched-collective-small": {"MPI_Bcast", "MPI_Reduce", "rank 3"},
		"mismatched-root":             {"MPI_Bcast", "root 0", "root 3"},
		"two-roots":                   {"MPI_Bcast", "root 0", "root 3"},
		"waitall-missing":             {"deadlock", "MPI_Waitall", "tag 217", at(t, stuckSource, "MPI_Waitall(")},
		"any-source-finalized":        {"deadlock", "MPI_ANY_SOURCE", "MPI_Finalize"},
		"partial-cycle":               {"deadlock", "rank 3", receive},
		"no-finalize":                 {"rank 3", "MPI_Finalize"},
		"truncation":                  {"MPI_Recv", "rank 0", "tag 7", `\b400\b`, `\b40\b`},
	} {
		together(t, &group, name, func(t *testing.T) { says(t, fails(t, 4, program, name), patterns...) })
	}
	together(t, &group, "test-spin", func(t *testing.T) {
		says(t, stalls(t, 4, program, "test-spin"), "no progress", "MPI_Test", "tag 7", "rank 0 may stop polling")
	})
	group.Wait()
}

func TestOtherMistakes(t *testing.T) {
	program, inGo := prefix.Compile(t, waitsSource, "-O0"), buildGo(t)
	undebuggable := prefix.Compile(t, waitsSource, "-O0", "-g0")
	var group sync.WaitGroup
	for _, c := range []struct {
		name, program string
		ranks         int
		patterns      []string
	}{
		{"probe", program, 2, []string{"MPI_Probe from rank 1, tag 9", "unreceived message from rank 1 with tag 8", at(t, waitsSource, "MPI_Probe(")}},
		{"persistent", program, 2, []string{"MPI_Wait for a message from rank 1, tag 7", at(t, waitsSource, "/* persistent */")}},
		{"waitany", program, 3, []string{"MPI_Waitany for a message from rank 1, tag 7, or a message from rank 2", "ranks 1-2 +MPI_Finalize"}},
		{"waitall", program, 3, []string{"rank 0 +MPI_Waitall for a message from rank 1, tag 7, on MPI_COMM_WORLD  ", "rank 2 +not known to be stuck"}},
		{"sendrecv", program, 3, []string{"rank 0 +MPI_Sendrecv from rank 1, tag 7"}},
		{"unreceived", program, 2, []string{"MPI_Finalize for a send of 4 MiB to rank 1, tag 7, on MPI_COMM_WORLD"}},
		{"detach", program, 2, []string{"MPI_Buffer_detach for a send of 1 MiB to rank 1, tag 7"}},
		{"ibarrier", program, 4, []string{"ranks 0-2 +MPI_Wait for MPI_Ibarrier on MPI_COMM_WORLD, waiting for rank 3", at(t, waitsSource, "/* ibarrier */")}},
		{"reduce", program, 8, []string{"MPI_Reduce with root 0 on MPI_COMM_WORLD, waiting for rank 6 ", "ranks 6-7 +MPI_Recv"}},
		{"split", program, 4, []string{`from rank 3 \(1 in the communicator\), tag 7, on "odd\\x1b\[2J\\n"`}},
		{"halo", program, 6, []string{`rank 1 +MPI_Neighbor_allgather on "line", waiting for rank 0 `, `rank 4 +MPI_Neighbor_allgather on "line", waiting for rank 5 `}},
		{"ring", program, 12, []string{`ranks 0-11 +MPI_Recv from rank\+1`}},
		{"ring", undebuggable, 2, []string{`receive_from\+0x[0-9a-f]+`}},
		{"one-caller", inGo, 2, []string{`mpi\.Recv from rank 1`, `hint: .*mpi\.Sendrecv`, at(t, goSource, "mpi.Recv(")}},
	} {
		together(t, &group, c.name, func(t *testing.T) {
			says(t, fails(t, c.ranks, c.program, c.name), append(c.patterns, "highball: deadlock: ")...)
		})
	}
	together(t, &group, "threads", func(t *testing.T) {
		says(t, stalls(t, 2, program, "ring-thread"), "no progress", "another thread", at(t, waitsSource, "void receive_from"))
	})
	together(t, &group, "goroutines", func(t *testing.T) {
		says(t, stalls(t, 2, inGo, "receive"), "no progress", "another goroutine", at(t, goSource, "mpi.Recv("))
	})
	group.Wait()
}

func TestSlowProgramsAreLeftAlone(t *testing.T) {
	program, inGo := prefix.Compile(t, waitsSource, "-O0"), buildGo(t)
	var group sync.WaitGroup
	for _, c := range []struct {
		name, program string
		ranks         int
		patience      string
	}{
		{"computes", program, 3, "0.5"},
		{"sleeps", program, 3, "0.5"},
		{"polls", program, 2, "0.5"},
		{"slow-alternative", program, 3, "0.5"},
		{"slow-ibarrier", program, 3, "0.5"},
		{"polled", program, 2, "2"},
		{"late-start", program, 3, "0.5"},
		// A sleeping thread can't be told from none, so only patience keeps these quiet.
		{"late-thread", program, 2, "600"},
		{"late", inGo, 2, "600"},
	} {
		together(t, &group, c.name, func(t *testing.T) {
			if said := finishes(t, c.ranks, c.patience, c.program, c.name); said != "" {
				t.Error(said)
			}
		})
	}
	together(t, &group, "goes on after a report", func(t *testing.T) {
		if said := finishes(t, 2, "0.2", program, "late-thread"); strings.Count(said, "no progress") > 1 || strings.Contains(said, "deadlock") {
			t.Error(said)
		}
	})
	group.Wait()
}

func TestLeaningOnBuffering(t *testing.T) {
	program := prefix.Compile(t, waitsSource, "-O0")
	for _, c := range []struct{ name, program, argument, line string }{
		{"C", program, "flood", at(t, waitsSource, "/* flood */")},
		{"threads", program, "flood-thread", at(t, waitsSource, "/* flood */")},
		{"requests", program, "flood-requests", at(t, waitsSource, "/* requests */")},
		{"Go", buildGo(t), "flood", at(t, goSource, "mpi.Send(world, word")},
	} {
		t.Run(c.name, func(t *testing.T) {
			says(t, finishes(t, 2, "600", c.program, c.argument), `^highball: note: [^\n]*`+c.line+`[^\n]*\n$`)
		})
	}
	t.Run("at the cap", func(t *testing.T) {
		says(t, fails(t, 2, "--mca", "unexpected_cap", "16m", program, "flood"), `unexpected_cap \(16 MiB\)`, at(t, waitsSource, "/* flood */"))
	})
}
