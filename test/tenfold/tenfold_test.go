// Package tenfold makes calls at far more than their usual size, and checks that time and memory grow
// no faster than the work does.
package tenfold

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/test/prefix"
)

var (
	scale     = flag.Int("scale", 1, "multiplies the number of objects in each case")
	mebibytes = flag.Int("mebibytes", 64, "the length of the long collectives; each of three ranks takes twice that")
)

// The bounds on memory are two to four times what is needed.
var cases = []struct {
	name             string
	count, bytesEach int
}{
	{"groups", 50_000, 400},
	{"duplicates", 5_000, 12_000},
	{"constructors", 5_000, 4_000},
	{"intercommunicators", 5_000, 3_000},
	{"busy_comms", 10_000, 5_000},
	{"edges", 20_000, 4_000},
	{"attributes", 50_000, 1_000},
	{"info_keys", 30_000, 1_000},
	{"error_classes", 30_000, 600},
	{"sessions", 5_000, 6_000},
	{"busy_sessions", 15_000, 9_000},
	{"persistent", 50_000, 2_500},
	{"partitions", 50_000, 600},
	{"partitioned_requests", 10_000, 15_000},
	{"probes", 50_000, 3_500},
	{"cancelled_receives", 50_000, 1_200},
	{"cancelled_sends", 50_000, 2_000},
	{"cancelled_sends_to_self", 50_000, 2_000},
	{"generalized", 50_000, 1_500},
	{"open_collectives", 20_000, 5_500},
	{"open_user_reductions", 10_000, 9_000},
	{"persistent_collectives", 10_000, 9_000},
}

// heapSlack allows for garbage that the collector has not yet reached.
const heapSlack = 16 << 20

// A cost that grows with the count makes the ratio of CPU times approach a hundred. Caches and the
// collector alone make it up to four.
func TestACallCostsTheSameAmongVeryManyOthers(t *testing.T) {
	program := prefix.Compile(t, "testdata/many.c", "-O1")
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			count := c.count * *scale
			r := prefix.Run(t, 2, program, c.name, strconv.Itoa(count)).MustSucceed(t)
			var inParts, atOnce float64
			var growth int
			if _, err := fmt.Sscan(r.Stdout, &inParts, &atOnce, &growth); err != nil || r.Stderr != "" {
				t.Fatal(err, r)
			}
			if atOnce > 20*max(inParts, 0.02) {
				t.Errorf("%d at once took %.2f s of CPU, but in a hundred parts %.2f s", count, atOnce, inParts)
			}
			if growth > heapSlack+count*c.bytesEach {
				t.Errorf("each of %d took %d bytes, above %d", count, growth/count, c.bytesEach)
			}
			t.Logf("CPU ratio %.1f, %d bytes each", atOnce/inParts, growth/count)
		})
	}
}

// The bound is below a copy of one rank's share.
func TestLongCollectivesCopyNoBuffer(t *testing.T) {
	r := prefix.Run(t, 3, prefix.Compile(t, "testdata/long.c", "-O2"), strconv.Itoa(*mebibytes)).MustSucceed(t)
	for _, line := range strings.Split(strings.TrimSpace(r.Stdout), "\n") {
		var call string
		var extra int
		if _, err := fmt.Sscan(line, &call, &extra); err != nil {
			t.Fatal(err, r)
		}
		if extra > heapSlack {
			t.Fatalf("%s took %d MiB beyond its buffers", call, extra>>20)
		}
	}
}
