package shm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/version"
)

// A hello describes a segment. It travels on a connection of its own, with the sender's memfd. The sender closes it
// at once, so no descriptor is held for a peer.
//
// The connection is a stream: when the sender writes and closes during a non-blocking read of a
// SOCK_SEQPACKET, Linux can report the end of the connection ahead of the message.
type hello struct {
	index int
	layout
	globalID uint64 // of a remote process, whose index is that of its ring's extent
}

const (
	// revision opens a hello. It changes with the layout of shared memory and with the protocols above, which a Go program
	// keeps from the release that it was built with.
	revision  = "highshm4"
	helloSize = len(revision) + 28
)

func (h hello) encode() []byte {
	b := []byte(revision)
	for _, n := range []int{h.index, h.processes, h.ringSize, h.cells, h.arena} {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	return binary.LittleEndian.AppendUint64(b, h.globalID)
}

func decodeHello(b []byte) hello {
	field := func(i int) int { return int(binary.LittleEndian.Uint32(b[4*i:])) }
	return hello{field(0), layout{processes: field(1), ringSize: field(2), cells: field(3), arena: field(4)}, binary.LittleEndian.Uint64(b[20:])}
}

func address(job string, id int) *unix.SockaddrUnix {
	return &unix.SockaddrUnix{Name: fmt.Sprintf("@highball/%s/%d", job, id)}
}

func sendHello(in ownsocket.Namespace, to *unix.SockaddrUnix, h hello, memfd int) error {
	socket, err := in.Socket()
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	if err := cmp.Or(unix.SetNonblock(socket, true), unix.Connect(socket, to)); err != nil {
		return err
	}
	if _, err := in.PeerOf(socket); err != nil {
		return err
	}
	return unix.Sendmsg(socket, h.encode(), unix.UnixRights(memfd), nil, unix.MSG_NOSIGNAL)
}

// isTransient reports whether sendHello may succeed if it is tried again.
func isTransient(err error) bool {
	return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ETOOMANYREFS) || errors.Is(err, unix.EINTR)
}

// isRefused reports whether sendHello found nobody listening.
func isRefused(err error) bool {
	return errors.Is(err, unix.ECONNREFUSED) || errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET)
}

// A listener receives hellos. It waits in Go's poller, so it holds no thread.
type listener struct {
	in     ownsocket.Namespace
	file   *os.File
	closed atomic.Bool

	mu     sync.Mutex // one hello at a time
	silent sync.Map   // connections whose hello has yet to come
}

func listen(in ownsocket.Namespace, at *unix.SockaddrUnix) (*listener, error) {
	socket, err := in.AwaitSocket()
	if err != nil {
		return nil, err
	}
	const backlog = 1 << 16 // the kernel cuts it to its own limit
	if err = cmp.Or(unix.SetNonblock(socket, true), unix.Bind(socket, at)); err == nil {
		err = unix.Listen(socket, backlog)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("listening on %s: %w", at.Name, err), unix.Close(socket))
	}
	return &listener{in: in, file: os.NewFile(uintptr(socket), at.Name)}, nil
}

type acceptFunc func(peer hello, memfd, pid int) error

// serve passes hellos to accept until the listener is closed, or one can't be taken.
func (l *listener) serve(accept acceptFunc) error {
	var waiters sync.WaitGroup
	var failure atomic.Pointer[error]
	fail := func(err error) {
		if err != nil && !l.closed.Load() && failure.CompareAndSwap(nil, &err) {
			_ = l.close()
		}
	}
	fail(whenReadable(l.file, func(listening int) error {
		for {
			socket, err := descriptor.Accept(listening, unix.SOCK_NONBLOCK)
			if err != nil {
				return err
			}
			if err = l.receive(socket, accept); !errors.Is(err, unix.EAGAIN) {
				if err = errors.Join(err, unix.Close(socket)); err != nil {
					return err
				}
				continue
			}
			// The peer was descheduled between its connect and its send.
			file := os.NewFile(uintptr(socket), "hello")
			l.silent.Store(file, nil)
			waiters.Go(func() {
				err := whenReadable(file, func(socket int) error { return l.receive(socket, accept) })
				l.silent.Delete(file)
				_ = file.Close()
				fail(err)
			})
		}
	}))
	for file := range l.silent.Range {
		_ = file.(*os.File).Close()
	}
	waiters.Wait()
	if err := failure.Load(); err != nil {
		return fmt.Errorf("can't take in a peer's shared memory: %w", *err)
	}
	return nil
}

// whenReadable calls read each time the file becomes readable, until it ends other than in EAGAIN.
func whenReadable(file *os.File, read func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var result error
	if err := raw.Read(func(fd uintptr) bool {
		result = read(int(fd))
		return !errors.Is(result, unix.EAGAIN)
	}); err != nil {
		return err
	}
	return result
}

// receive reads one connection's hello. It passes over other users, and what brings no descriptor.
func (l *listener) receive(socket int, accept acceptFunc) error {
	pid, err := l.in.PeerOf(socket)
	if errors.Is(err, ownsocket.ErrStranger) {
		return nil
	} else if err != nil {
		return err
	}
	body := make([]byte, helloSize)
	n, fds, err := ownsocket.Receive(socket, body, 1)
	defer ownsocket.CloseAll(fds)
	if len(fds) != 1 {
		return err // with none, the sender's call failed, and it will connect again
	}
	fields, known := bytes.CutPrefix(body, []byte(revision))
	if !known || n != helloSize {
		return fmt.Errorf("process %d has another version of Highball than this one's %s; build the job's Go programs with that", pid, version.Number)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return accept(decodeHello(fields), fds[0], pid)
}

func (l *listener) close() error {
	if l.closed.Swap(true) {
		return nil
	}
	return l.file.Close()
}
