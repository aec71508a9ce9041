// Package mismatch runs C programs whose ranks disagree about a collective.
package mismatch

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/test/prefix"
)

// After no barriers a call goes by messages, after 7 it sets up shared memory, and after 20 it uses that.
var warmUps = map[int]string{0: "1st", 7: "8th", 20: "21st"}

func TestBothSidesAreNamed(t *testing.T) {
	const roots = "rank 1 called MPI_Bcast (root 1) where rank 0 called MPI_Bcast (root 0): the NTH collective on "
	program := prefix.Compile(t, "testdata/mismatch.c")
	for name, want := range map[string]string{
		"kind":         "rank 1 called MPI_Reduce (root 0) where rank 0 called MPI_Bcast (root 0): the NTH collective on MPI_COMM_WORLD",
		"roots":        roots + "MPI_COMM_WORLD",
		"goes-on":      "MPI_Bcast (root 0)",
		"named":        roots + `communicator "solver"`,
		"freed":        roots,
		"operation":    "rank 1 called MPI_Allreduce with MPI_MAX where rank 0 called MPI_Allreduce with MPI_SUM",
		"gatherv":      "rank 1 called MPI_Gatherv (root 0) where rank 0 called MPI_Bcast (root 0): the NTH",
		"dup":          "rank 1 called MPI_Comm_dup where rank 0 called MPI_Bcast (root 0)",
		"non-blocking": "rank 1 called MPI_Ibcast (root 1) where rank 0 called MPI_Ibcast (root 0): the 1st non-blocking",
		"persistent":   "rank 1 called MPI_Bcast_init (root 1) where rank 0 called MPI_Bcast_init (root 0): the 1st persistent",
	} {
		for warm, nth := range warmUps {
			t.Run(fmt.Sprint(name, warm), func(t *testing.T) {
				r := prefix.Run(t, 2, "--oversubscribe", program, name, strconv.Itoa(warm))
				if r.Status == 0 || r.Stdout != "" || !strings.Contains(r.Stderr, strings.Replace(want, "NTH", nth, 1)) {
					t.Errorf("want %q, got %v", want, r)
				}
			})
		}
	}
}

func TestOtherEndings(t *testing.T) {
	program := prefix.Compile(t, "testdata/mismatch.c")
	for _, warm := range []string{"0", "20"} {
		for _, ranks := range []int{2, 3} {
			prefix.Run(t, ranks, "--oversubscribe", program, "correct", warm).MustSucceed(t)
		}
		if r := prefix.Run(t, 2, "--oversubscribe", program, "operation", warm, "return"); strings.Count(r.Stdout, "not same") != 2 {
			t.Errorf("the call did not return MPI_ERR_NOT_SAME on both ranks: %v", r)
		}
		const forms = `deadlock: rank 0 waits in MPI_Barrier on MPI_COMM_WORLD for rank 1, which waits for it in MPI_Ibarrier`
		if r := prefix.Run(t, 2, "--oversubscribe", program, "forms", warm); !strings.Contains(r.Stderr, forms) {
			t.Errorf("want %q, got %v", forms, r)
		}
		if r := prefix.Run(t, 4, "--oversubscribe", program, "extra", warm); r.Status == 0 || !strings.Contains(r.Stderr, "MPI_Bcast (root 3)") {
			t.Errorf("a call that only one rank made: %v", r)
		}
	}
	const want = "rank 0 with tag 7 has 400 bytes, but the receive has room for 40"
	if r := prefix.Run(t, 2, "--oversubscribe", program, "truncation", "0"); !strings.Contains(r.Stderr, want) {
		t.Errorf("want %q, got %v", want, r)
	}
}

func TestCallsThatAgreeAreLeftAlone(t *testing.T) {
	program := prefix.Compile(t, "testdata/agreeing.c")
	for _, ranks := range []int{2, 3, 8} {
		if r := prefix.Run(t, ranks, "--oversubscribe", program, strconv.Itoa(ranks)); r.Status != 0 || r.Stderr != "" {
			t.Error(r)
		}
	}
}
