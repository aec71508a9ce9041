package descriptor

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// inChild reports whether this is a process that the test may spoil, and otherwise runs the test in one.
func inChild(t *testing.T) bool {
	const mark = "DESCRIPTOR_TEST_CHILD"
	if os.Getenv(mark) != "" {
		return true
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), mark+"=1")
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	return false
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func setLimit(t *testing.T, soft, hard uint64) {
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: soft, Max: hard}); err != nil {
		t.Fatal(err)
	}
}

func isOpen(fd int) bool {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil
}

func TestClosedStandardDescriptorsAreNeitherTakenNorKept(t *testing.T) {
	if !inChild(t) {
		return
	}
	l := must(Listen("tcp", "127.0.0.1:0"))
	accepted := make(chan net.Conn)
	go func() { accepted <- must(l.Accept()) }()
	_, _ = unix.Close(0), unix.Close(2)
	must(Make(func() (int, error) {
		if _, err := unix.Write(2, []byte{0}); err != unix.EBADF {
			t.Errorf("a write to the placeholder gave %v", err)
		}
		return 0, nil
	}))
	must(Memfd("test"))
	must(Pipe())
	must(OpenFile(os.DevNull, os.O_RDWR, 0))
	dialled, answered := must(Dial(t.Context(), new(net.Dialer), "tcp", l.Addr().String())), <-accepted
	if isOpen(0) || isOpen(2) {
		t.Error("a standard descriptor is open again")
	}
	_ = errors.Join(dialled.Close(), answered.Close(), l.Close())
	if _, err := l.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a closed listener gave %v", err)
	}
}

func TestOneThatIsClosedAtTheLastMomentIsGivenBack(t *testing.T) {
	if !inChild(t) {
		return
	}
	l := must(Listen("tcp", "127.0.0.1:0"))
	conn := must(connect(func() (net.Conn, error) {
		_ = unix.Close(0)
		return net.Dial("tcp", l.Addr().String())
	}))
	must(Open(func() (int, error) {
		_ = unix.Close(2)
		return unix.Eventfd(0, unix.EFD_CLOEXEC)
	}))
	must(conn.Write([]byte{1}))
	if must(must(l.Accept()).Read(make([]byte, 1))); isOpen(0) || isOpen(2) {
		t.Error("a standard descriptor is open again")
	}
}

func TestAFileThatReplacesAPlaceholderStays(t *testing.T) {
	if !inChild(t) {
		return
	}
	_ = unix.Close(0)
	release := GuardStandard()
	err := unix.Dup3(1, 0, 0)
	if release(); err != nil || !isOpen(0) {
		t.Errorf("the program's file was closed (%v)", err)
	}
}

func TestTheSoftLimitRisesWhenNeededAndLowNumbersStayFree(t *testing.T) {
	if !inChild(t) {
		return
	}
	setLimit(t, 100, 4096)
	if must(Memfd("first")); limit().Cur != 100 {
		t.Errorf("one descriptor took the limit to %d", limit().Cur)
	}
	for range 3000 {
		must(Memfd("more"))
	}
	if programs := must(unix.Dup(1)); programs > selectable/2 {
		t.Errorf("the program's next descriptor is %d", programs)
	}
}

func TestTheHardLimitIsNamed(t *testing.T) {
	if !inChild(t) {
		return
	}
	setLimit(t, 20, 70)
	var last int
	fd, err := Memfd("first")
	for ; err == nil; fd, err = Memfd("more") {
		last = fd
	}
	if last != 69 || !errors.Is(err, unix.EMFILE) || !strings.Contains(err.Error(), "(ulimit -Hn) is 70") {
		t.Errorf("after descriptor %d came %v", last, err)
	}
}
