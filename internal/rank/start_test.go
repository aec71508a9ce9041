package rank

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

const playFlag = "--play"

// TestMain lets this binary be a rank, which says who it is, and leaves after a barrier or none.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != playFlag {
		m.Run()
		return
	}
	log.SetFlags(0)
	r, err := Start(os.Environ(), Options{})
	if err != nil {
		log.Fatal(err)
	}
	if fmt.Println(r.World().Rank(), "of", r.World().Size()); os.Args[2] == "barrier" {
		err = r.World().Barrier()
	}
	if err == nil {
		err = r.Leave()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A launcher is played by hand, for one real rank of a job of two on this host. The other never starts.
type launcher struct {
	t        *testing.T
	rank     *exec.Cmd
	socket   *os.File
	requests *bufio.Scanner
	output   strings.Builder
}

func launch(t *testing.T, rank int, action string, environ ...string) *launcher {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "PMI"), os.NewFile(uintptr(fds[1]), "PMI")
	defer func() { _ = theirs.Close() }()
	l := &launcher{t: t, rank: exec.Command("/proc/self/exe", playFlag, action), socket: ours, requests: bufio.NewScanner(ours)}
	l.rank.Env = append(environ, "PMI_FD=3", "PMI_SIZE=2", fmt.Sprint("PMI_RANK=", rank), "GORACE=atexit_sleep_ms=0")
	l.rank.ExtraFiles, l.rank.Stdout, l.rank.Stderr = []*os.File{theirs}, &l.output, &l.output
	if err := l.rank.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = l.rank.Process.Kill(), l.rank.Wait(), ours.Close() })
	return l
}

// next returns the rank's next request, or "" once it has gone. A slow run may bring snapshots too.
func (l *launcher) next() string {
	for l.requests.Scan() {
		if line := l.requests.Text(); pmi.Line(line).Field("cmd") != pmi.CommandOOB {
			return line
		}
	}
	return ""
}

// expect holds the next request to a pattern, and answers it.
func (l *launcher) expect(pattern, reply string) {
	l.t.Helper()
	if request := l.next(); !regexp.MustCompile("^" + pattern + "$").MatchString(request) {
		l.t.Fatalf("got %q, want %s", request, pattern)
	}
	if reply != "" {
		_, _ = fmt.Fprintln(l.socket, reply) // the next request would show a failure
	}
}

func (l *launcher) admit() {
	l.t.Helper()
	l.expect(`cmd=init pmi_version=1 pmi_subversion=1 highball=\d+`,
		fmt.Sprintf("cmd=response_to_init rc=0 highball_job=job%d highball_mapping=(vector,(0,1,2))", l.rank.Process.Pid))
}

func (l *launcher) finish(status int, output string) {
	l.t.Helper()
	l.expect("", "")
	if _ = l.rank.Wait(); l.rank.ProcessState.ExitCode() != status || !strings.Contains(l.output.String(), output) {
		l.t.Errorf("got %v and %q, want status %d and %q", l.rank.ProcessState, &l.output, status, output)
	}
}

func TestOnOneHostARankAsksOnceAndWaitsForNoOther(t *testing.T) {
	l := launch(t, 1, "none")
	l.admit()
	l.expect("cmd=finalize", "cmd=finalize_ack")
	l.finish(0, "1 of 2\n")
}

// joinOverTCP plays the start of a job without shared memory. Programs built with earlier releases use the same keys.
func joinOverTCP(t *testing.T, rank int, action string) *launcher {
	l := launch(t, rank, action, "OMPI_MCA_btl=self,tcp")
	l.admit()
	l.expect(fmt.Sprintf(`cmd=put \S+ key=%d-card value=[^;]+;lo,\d+,127\.0\.0\.1/8`, rank), "cmd=put_result") // loopback alone
	if rank == 0 {
		l.expect(`cmd=put \S+ key=0-secret value=\w{26,}`, "cmd=put_result")
	}
	l.expect("cmd=barrier_in", "cmd=barrier_out")
	l.expect(`cmd=get \S+ key=0-secret`, "cmd=get_result value=secret")
	return l
}

func TestARankFetchesNoCardThatItDoesNotNeed(t *testing.T) {
	l := joinOverTCP(t, 1, "none")
	l.expect("cmd=finalize", "cmd=finalize_ack")
	l.finish(0, "1 of 2\n")
}

func TestATransportsFailureAbortsTheJob(t *testing.T) {
	l := joinOverTCP(t, 0, "barrier")
	l.expect(`cmd=get \S+ key=1-card`, "cmd=get_result value=ofi:card") // it has a fabric, and TCP beside it
	l.expect(`cmd=get \S+ key=1-fallback`, "cmd=get_result value=garbled")
	l.expect("cmd=abort exitcode=1", "")
	l.finish(1, `highball: rank 0: can't learn the address of rank 1: "garbled" is no list of interfaces`)
}

func TestABadParameterIsRefusedBeforeTheRankJoins(t *testing.T) {
	launch(t, 0, "none", "OMPI_MCA_sm_pool_size=lots").finish(1, "sm_pool_size")
}
