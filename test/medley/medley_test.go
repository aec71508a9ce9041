// Package medley runs seeded random programs that check their own results, as real jobs. A failure
// names its seed. To try more than the few that `make test` does:
//
//	go test ./test/medley -timeout 0 -first 1000 -seeds 100
package medley

import (
	"flag"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/utils/cpuset"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/test/prefix"
)

var (
	first = flag.Int("first", 1, "the first seed")
	seeds = flag.Int("seeds", 2, "how many medleys to run in each setting; there are ten shapes for each")
)

const (
	starved = "--mca sm_pool_size 0 --mca unexpected_limit 0 --mca smsc none"
	tcp     = "--mca btl tcp,self --mca btl_tcp_if_include lo"
	byCgo   = "--mca fiber off"
)

// A setting of two ranks gives each a CPU. Larger ones share two CPUs, whatever the machine has.
type setting struct {
	name    string
	ranks   int
	options string
}

var settings = []setting{
	{"shared memory", 2, ""},
	{"shared memory", 5, ""},
	{"starved", 2, starved},
	{"starved", 3, starved},
	{"tcp", 2, tcp},
	{"tcp", 4, tcp},
	{"by cgo", 2, byCgo},
	{"by cgo", 3, byCgo},
}

func twoCPUs(t *testing.T) string {
	t.Helper()
	allowed, err := topology.Affinity(0)
	if err != nil {
		t.Fatal(err)
	}
	return cpuset.New(allowed.List()[:min(2, allowed.Size())]...).String()
}

// run has a program play count seeds, and requires it to succeed in silence.
func (s setting) run(t *testing.T, program string, firstSeed, count int, more ...string) {
	t.Helper()
	t.Run(s.name+"/"+strconv.Itoa(s.ranks), func(t *testing.T) {
		launch := []string{prefix.Bin(t, "mpirun"), "-n", strconv.Itoa(s.ranks)}
		if s.ranks > 2 {
			launch = slices.Concat([]string{testenv.Tool(t, "taskset"), "-c", twoCPUs(t)}, launch)
		} else if topology.UsableCPUs() < 2 {
			testenv.Lacks(t, "two CPUs")
		}
		const perJob = 20 // so that any count fits the limit on a job's time
		for done := 0; done < count; done += perJob {
			own := []string{program, strconv.Itoa(firstSeed + done), strconv.Itoa(min(perJob, count-done))}
			command := slices.Concat(launch, strings.Fields(s.options), own, more)
			if r := prefix.Exec(t, nil, command[0], command[1:]...); r != (prefix.Result{Stdout: "ok\n"}) {
				t.Fatalf("%s: %v", strings.Join(command, " "), r)
			}
		}
	})
}

func TestMedley(t *testing.T) {
	parts, err := filepath.Glob("testdata/medley_*.c")
	if err != nil {
		t.Fatal(err)
	}
	program := prefix.Compile(t, "testdata/medley.c", append(parts, "-O1")...)
	seed := *first
	play := func(s setting, more ...string) {
		s.run(t, program, seed, *seeds, more...)
		seed += *seeds
	}
	for _, s := range settings {
		play(s)
	}
	play(setting{"threads", 2, ""}, "3")
	play(setting{"threads, starved", 3, starved}, "2")
	play(setting{"pauses", 3, ""}, "1", "50")
}

func TestShapes(t *testing.T) {
	program := prefix.Compile(t, "testdata/shapes.c", "-O2")
	count := 10 * *seeds
	for i, s := range settings {
		s.run(t, program, *first+i*count, count, filepath.Join(t.TempDir(), "file"))
	}
}
