package soak

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

// A soak that passes means something only if each of its checks can fail.
func TestPlantedFaultsAreFound(t *testing.T) {
	testbed.Run(t, "5000", func(t *testing.T) {
		script := func(text string) []string { return []string{"sh", "-c", text} }
		for _, plant := range []struct {
			round
			complaint string
		}{
			{round{program: []string{prefix.Compile(t, "testdata/program.c", "testdata/flip.c")}}, "wrong data"},
			{round{program: script("echo; sleep 60"), patience: time.Millisecond, duration: 100 * time.Millisecond}, "hung"},
			{round{program: script("echo"), options: orphaning(t)}, "outlived"},
			{round{program: script("echo; touch $TMPDIR/one /dev/shm/two")}, "/one /dev/shm/two"},
			{round{program: []string{prefix.Compile(t, "testdata/leak.c")}, steady: true}, "(?s)KiB of memory.*descriptors"},
			{round{program: script("echo"), kill: true, duration: time.Minute}, "status 0, with a rank killed"},
		} {
			r := plant.round
			r.options, r.duration, r.patience = "-n 1 "+r.options, cmp.Or(r.duration, 2*time.Second), cmp.Or(r.patience, time.Minute)
			if faults := strings.Join(r.run(t), "\n"); !regexp.MustCompile(plant.complaint).MatchString(faults) {
				t.Errorf("want %q, got %q", plant.complaint, faults)
			}
		}
	})
}

// orphaning returns options with a remote shell that leaves a process behind, out of mpirun's reach.
func orphaning(t *testing.T) string {
	agent := filepath.Join(t.TempDir(), "agent")
	script := "#!/bin/sh\nsetsid -f sleep 60 <&- >&- 2>&-\nexec " + testbed.Agent + ` "$@"`
	if err := os.WriteFile(agent, []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	return "-H hostb --mca plm_rsh_agent " + agent
}
