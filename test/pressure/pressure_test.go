// Package pressure runs correct programs that are hard on a library, as real jobs.
package pressure

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

var cases = []struct {
	name, scale string
	mebibytes   int
}{
	{"halo", "0.05", 160},
	{"reduce-flood", "0.1", 64},
	{"send-flood", "0.1", 64},
	{"needle", "0.4", 128},
	{"needle-barrier", "0.4", 128},
	{"first-contact", "1", 64},
	{"busy-peer", "0.05", 128},
	{"ordering", "0.05", 96},
	{"churn", "0.1", 128},
	{"collectives", "0.1", 128},
}

var verdict = regexp.MustCompile(`(?m)^ok \S+ peak_rss_kib=(\d+)$`)

// holds checks that a job succeeded in silence, within its memory.
func holds(t *testing.T, result prefix.Result, mebibytes int) {
	t.Helper()
	found := verdict.FindStringSubmatch(result.MustSucceed(t).Stdout)
	if found == nil || result.Stderr != "" {
		t.Fatal(result)
	}
	if kib, _ := strconv.Atoi(found[1]); kib > mebibytes<<10 {
		t.Errorf("a rank took %d MiB, above %d", kib>>10, mebibytes)
	}
}

func TestCases(t *testing.T) {
	program := prefix.Compile(t, "testdata/pressure.c", "-O2")
	for _, setting := range []struct {
		name    string
		ranks   int
		options string
	}{
		{"pair", 2, ""},
		{"crowd", 7, ""},
		{"starved", 4, "--mca sm_pool_size 0 --mca unexpected_limit 0 --mca smsc none"},
	} {
		for _, c := range cases {
			t.Run(setting.name+"/"+c.name, func(t *testing.T) {
				holds(t, prefix.Run(t, setting.ranks, append(strings.Fields(setting.options), program, c.name, c.scale)...), c.mebibytes)
			})
		}
	}
	for _, name := range []string{"halo", "ordering", "collectives"} {
		t.Run("nothing eager/"+name, func(t *testing.T) {
			holds(t, prefix.Run(t, 3, "--mca", "btl_vader_eager_limit", "0", program, name, "0.02"), 160)
		})
	}
	t.Run("huge", func(t *testing.T) {
		if testing.Short() {
			t.Skip("takes 4 GiB")
		}
		holds(t, prefix.Run(t, 2, program, "huge"), 2200)
	})
	t.Run("cross-memory copy refused", func(t *testing.T) {
		holds(t, prefix.Run(t, 2, prefix.Compile(t, "testdata/no_cma.c"), program, "halo", "0.05"), 160)
	})
}

// Root is exempt from the limit on descriptors in flight, so the job runs as nobody.
func TestManyRanksWithFewDescriptors(t *testing.T) {
	testenv.Root(t)
	setpriv := testenv.Tool(t, "setpriv")
	open := prefix.CopyForAnybody(t, "testdata/pressure.c")
	holds(t, prefix.Exec(t, nil, setpriv, "--reuid=65534", "--regid=65534", "--clear-groups",
		"sh", "-c", `cd / && ulimit -n 256 && exec "$@"`, "sh",
		filepath.Join(open, "bin/mpirun"), "-n", "64", filepath.Join(open, "pressure"), "first-contact"), 64)
}
