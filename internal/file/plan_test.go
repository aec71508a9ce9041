package file

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/highball-mpi/highball/internal/mpierr"
)

func TestTwoPhasesAreTakenOnlyWhereTheyPay(t *testing.T) {
	const m = 1 << 20
	fine := summary{high: 2 * m, bytes: m, runs: 1000, stripe: m, aggregators: 2}
	for name, c := range map[string]struct {
		first, second summary
		want          bool
	}{
		"interleaved":   {fine, summary{low: 8, high: 2 * m, bytes: m, runs: 1000}, true},
		"side by side":  {fine, summary{low: 2 * m, high: 4 * m, bytes: m, runs: 1000}, false},
		"one rank only": {fine, summary{}, false},
		"unordered":     {fine, summary{low: 8, high: 2 * m, bytes: m, runs: 1000, alone: true}, false},
		"far apart":     {fine, summary{low: 8, high: 1 << 50, bytes: 16, runs: 2}, false},
		"long runs":     {summary{high: 8 * m, bytes: 4 * m, runs: 4, stripe: m, aggregators: 2}, summary{low: m, high: 9 * m, bytes: 4 * m, runs: 4}, false},
	} {
		if _, pays := newPlan([]summary{c.first, c.second}); pays != c.want {
			t.Errorf("%s: two phases: %t", name, pays)
		}
	}
}

// Few kernels that run tests have quotas, so this is the only test of that class.
func TestAnErrorOfTheKernelHasItsClassAndAQuotedName(t *testing.T) {
	err := systemError("write", "a\nb", &fs.PathError{Op: "write", Path: "a\nb", Err: syscall.EDQUOT})
	if mpierr.ClassOf(err) != mpierr.Quota || !strings.Contains(err.Error(), `"a\nb"`) || strings.Contains(err.Error(), "\n") {
		t.Error(err)
	}
}
