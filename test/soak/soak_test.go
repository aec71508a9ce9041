// Package soak runs random programs in Go and C on two hosts, and kills ranks and cuts rails under
// them. It makes a few rounds, or goes on for as long as SOAK says:
//
//	SOAK=20m go test -timeout 0 -v ./test/soak
package soak

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/mpi"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

// steadyDuration is that of the rounds that look for leaks.
const steadyDuration = time.Minute

// TestMain makes this program a rank too.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "play" {
		m.Run()
		return
	}
	seed, _ := strconv.ParseUint(os.Args[2], 10, 64)
	seconds, _ := strconv.ParseFloat(os.Args[3], 64)
	mpi.Main(func(world *mpi.Comm) error { return play(world, seed, time.Duration(seconds*float64(time.Second))) })
}

func TestSoak(t *testing.T) {
	testenv.Root(t)
	testenv.Tool(t, "fi_info")
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SOAK"), "0s"))
	if err != nil {
		t.Fatal("SOAK: ", err)
	}
	inTestbed := false // where this function runs again, for one round
	for seed, started := uint64(0), time.Now(); !inTestbed && !t.Failed() && (seed < 4 || time.Since(started) < length); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			testbed.Run(t, "5000 5000", func(t *testing.T) {
				inTestbed = true
				r := drawRound(t, seed, length)
				t.Logf("%s for %v, cut: %t, kill: %t: %s", r.program[0], r.duration, r.cut, r.kill, r.options)
				for _, fault := range r.run(t) {
					t.Error(fault)
				}
			})
		})
	}
}

// drawRound gives any eight seeds in a row each language with each disturbance.
func drawRound(t *testing.T, seed uint64, soak time.Duration) round {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	r := round{seed: seed, program: goProgram(t), duration: 1500 * time.Millisecond, patience: 30 * time.Second,
		cut: seed%4 == 0 || seed%4 == 3, kill: seed%2 == 1}
	if (seed/2+seed/4)%2 == 1 {
		r.program = []string{prefix.Compile(t, "testdata/program.c")}
	}
	switch {
	case soak > 2*steadyDuration && (seed%32 == 8 || seed%32 == 20): // one in each language
		r.duration, r.steady = steadyDuration, true
	case soak > 0:
		r.duration = time.Duration(1+random.IntN(6)) * time.Second
	}
	hosts := pick("hosta:2,hostb:4", "hosta:1,hostb:5")
	if !r.cut {
		hosts = pick(hosts, "hosta:6")
	}
	r.options = fmt.Sprintf("--mca plm_rsh_agent %s --oversubscribe -n %d -H %s --map-by %s %s", testbed.Agent, 3+random.IntN(4), hosts,
		pick("node", "slot"), pick("", "", "--mca unexpected_limit 0 --mca sm_pool_size 0 --mca smsc none", "--mca ofi_provider tcp"))
	if strings.Contains(r.options, "ofi") {
		testbed.AwaitCarriers(t)
	}
	return r
}

func goProgram(t *testing.T) []string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return []string{self, "play"}
}
