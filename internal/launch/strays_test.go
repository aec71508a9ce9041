package launch

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/testenv"
)

// withGate gives a job a FIFO, at which a process can wait until openGate.
func withGate(c *exec.Cmd) { check(unix.Mkfifo(c.Dir+"/gate", 0o600)) }

func (j *job) openGate() { check(os.WriteFile(j.Dir+"/gate", nil, 0)) }

func TestStrayProcesses(t *testing.T) {
	t.Parallel()
	const waiting = "mpirun: waiting for what the ranks on "
	const detached = " </dev/null >/dev/null 2>&1"
	// Each of these goes on only once mpirun has said that it waits, which is long after the rank's end.
	finishes := func(rank string, status int) func(*testing.T) {
		return func(t *testing.T) {
			j := start(t, "mpirun -n 1 bash -c '"+rank+"' 2>&1; s=$?; cat file; exit $s", withGate)
			j.expect(waiting)
			j.openGate()
			if out := j.finish(status, ""); !strings.Contains(out, "\n999\n1000\n") {
				t.Errorf("got %.300q", out)
			}
		}
	}
	var group sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"filter to a file":  finishes(`exec`+detached+`; seq 1000 > >(cat gate; cat >file)`, 0),
		"filter on a FIFO":  finishes(`exec`+detached+`; mkfifo f; (cat gate; cat >file) <f & seq 1000 >f`, 0),
		"late output":       finishes(`: >file; setsid sh -c "cat gate; seq 1000" &`, 0),
		"failure after MPI": finishes(`rank; seq 1000 > >(cat gate; cat >file); exit 3`, 3),
		"daemon is released": func(t *testing.T) {
			j := start(t, `mkfifo reply; mpirun -n 1 sh -c '(cat gate; echo done >reply)`+detached+` &' 2>&1`, withGate)
			if out := j.finish(0, ""); !regexp.MustCompile(`^mpirun: still running on \S+: "sh" \(pid \d+\), "cat" \(pid \d+\)\n$`).MatchString(out) {
				t.Fatalf("got %q", out)
			}
			j.openGate()
			if got := string(must(os.ReadFile(j.Dir + "/reply"))); got != "done\n" {
				t.Errorf("got %q", got)
			}
		},
		"interrupted wait": func(t *testing.T) {
			j := start(t, `exec mpirun -n 1 sh -c 'echo | setsid sleep 1000 & echo $!' 2>&1`)
			awaitDeath := testenv.WatchProcesses(t, j.numbers(1)...)
			j.expect(waiting)
			check(j.Process.Signal(unix.SIGTERM))
			j.finish(143, "")
			awaitDeath()
		},
		// The limit gives each rank an agent of its own.
		"failure elsewhere": func(t *testing.T) {
			j := start(t, `ulimit -n 70; mpirun -n 1 sh -c 'rank; setsid sleep 1000`+detached+` & echo $!' : `+
				`-n 1 bash -c 'rank; echo > >(cat gate); exit 3' 2>&1`, withGate)
			awaitDeath := testenv.WatchProcesses(t, j.numbers(1)...)
			j.expect(waiting)
			j.openGate()
			j.finish(3, "")
			awaitDeath()
		},
	} {
		// These jobs mostly sleep, so t.Parallel's one for each CPU would be slow.
		group.Go(func() { t.Run(name, test) })
	}
	group.Wait()
}
