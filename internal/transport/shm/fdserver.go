package shm

import (
	"cmp"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// An FDServer gives a descriptor to each process of this user that asks for it by name, apart from
// the engine. It shares memory that is made while the job runs.
type FDServer struct {
	listener *listener
	ended    chan struct{}
}

func fdServerAddress(name string) *unix.SockaddrUnix {
	return &unix.SockaddrUnix{Name: "@highball/" + name}
}

// ServeFD serves fd, which must stay open, until Close.
func ServeFD(in ownsocket.Namespace, name string, fd int) (*FDServer, error) {
	l, err := listen(in, fdServerAddress(name))
	if err != nil {
		return nil, err
	}
	h := &FDServer{l, make(chan struct{})}
	go func() {
		defer close(h.ended)
		_ = whenReadable(l.file, func(listening int) error {
			for {
				socket, err := descriptor.Accept(listening, 0)
				if err != nil {
					return err
				}
				sendFD(in, socket, fd)
				_ = unix.Close(socket)
			}
		})
		_ = l.close() // after a failure, this tells those that wait
	}()
	return h, nil
}

// sendFD leaves it to the other end to report a failure.
func sendFD(in ownsocket.Namespace, socket, fd int) {
	if _, err := in.PeerOf(socket); err != nil {
		return
	}
	// A user may have only so many descriptors in flight, and those who asked earlier will take theirs.
	for errors.Is(unix.Sendmsg(socket, []byte{0}, unix.UnixRights(fd), nil, unix.MSG_NOSIGNAL), unix.ETOOMANYREFS) {
		time.Sleep(firstRetry)
	}
}

// Close stops serving.
func (h *FDServer) Close() {
	_ = h.listener.close()
	<-h.ended
}

// ReceiveFD returns the descriptor that a process on this host serves under a name.
func ReceiveFD(in ownsocket.Namespace, name string) (fd int, err error) {
	_, fds, err := ownsocket.Ask(in, fdServerAddress(name).Name, []byte{0}, 1)
	if len(fds) != 1 {
		ownsocket.CloseAll(fds)
		return -1, cmp.Or(err, errors.New("no descriptor came (see ulimit -n)"))
	}
	return fds[0], nil
}
