package ownsocket

import (
	"fmt"
	"net"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// offer gives each caller a word and so many copies of a descriptor, and returns its address.
func offer(t *testing.T, copies int) string {
	name := fmt.Sprintf("@highball-test/%d/%s", os.Getpid(), t.Name())
	l, err := net.Listen("unix", name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go Accept(l, func(conn net.Conn) {
		_, _, _ = conn.(*net.UnixConn).WriteMsgUnix([]byte("word"), unix.UnixRights(make([]int, copies)...), nil)
		_ = conn.Close()
	})
	return name
}

func TestAskBringsDescriptorsThatNoChildInherits(t *testing.T) {
	data := make([]byte, 8)
	n, fds, err := Ask(Namespace{}, offer(t, 2), data, 2)
	defer CloseAll(fds)
	if string(data[:n]) != "word" || len(fds) != 2 || err != nil {
		t.Fatalf("got %q, %v, %v", data[:n], fds, err)
	}
	if flags, err := unix.FcntlInt(uintptr(fds[1]), unix.F_GETFD, 0); flags&unix.FD_CLOEXEC == 0 {
		t.Errorf("got flags %#x, %v", flags, err)
	}
}

func TestDescriptorsThatFindNoRoomAreAnError(t *testing.T) {
	if _, fds, err := Ask(Namespace{}, offer(t, 5), make([]byte, 8), 2); len(fds) != 0 || err == nil || err.Error() != "more than 2 descriptors came" {
		t.Errorf("got %v, %v", fds, err)
	}
}
