package ownsocket

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/testenv"
)

// pairMadeAfter returns a pair of sockets from a thread that change has altered, and that then ends.
func pairMadeAfter(t *testing.T, change func() error) [2]int {
	var pair [2]int
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := change()
		if err == nil {
			pair, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		}
		done <- err
	}()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { CloseAll(pair[:]) })
	return pair
}

func unchanged() error { return nil }

func TestTheAgentTellsUsersApart(t *testing.T) {
	testenv.Root(t)
	pmi, own := pairMadeAfter(t, unchanged), pairMadeAfter(t, unchanged)
	strange := pairMadeAfter(t, func() error {
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, 1, 1, 1); errno != 0 {
			return errno
		}
		return nil
	})
	for connection, want := range map[int]error{own[0]: nil, strange[0]: ErrStranger} {
		go func() {
			_, request, _ := Receive(pmi[1], make([]byte, 1), MostInRequest)
			Answer(request)
		}()
		if err := requestCheck(pmi[0], connection); err != want {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// A peer may start as late as it likes.
func TestARefusalAloneIsNoError(t *testing.T) {
	if err := RankNamespace(pairMadeAfter(t, unchanged)[0]).Diagnose("@highball-test/nobody", time.Hour); err != nil {
		t.Error(err)
	}
}

func TestARankThatSeesNobodyGivesUpInTheEnd(t *testing.T) {
	const launcherFD = 3
	if os.Getenv("IN_CONTAINER") != "" {
		n := RankNamespace(launcherFD)
		if err := n.Diagnose("@highball-test/nobody", time.Second); err != nil {
			t.Errorf("after a second: %v", err)
		}
		if err := n.Diagnose("@highball-test/nobody", time.Minute); err == nil || !strings.Contains(err.Error(), "than its launcher") {
			t.Errorf("after a minute: %v", err)
		}
		return
	}
	testenv.Root(t)
	socket, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	theirs := os.NewFile(uintptr(socket[0]), "PMI")
	defer func() { _, _ = theirs.Close(), unix.Close(socket[1]) }()
	rank := exec.Command(testenv.Tool(t, "unshare"), "--net", "--pid", "--fork", "--mount-proc", os.Args[0], "-test.run", t.Name())
	rank.ExtraFiles, rank.Env = []*os.File{theirs}, append(os.Environ(), "IN_CONTAINER=1")
	if out, err := rank.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
