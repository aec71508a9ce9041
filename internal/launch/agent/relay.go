package agent

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/mailbox"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// maxBuffered is the most that an ordinary user can make a pipe hold. Reading stops there
// when it ignores credit, in case something that the agent can't kill keeps writing.
const maxBuffered = 1 << 20

// relay sends what ranks write to the controller, as it comes.
type relay struct {
	link    *control.Link
	sources map[control.Port]*source // fixed once the ranks are started

	mu      sync.Mutex // held from a read to its Send, so that each port stays in order
	scratch [64 << 10]byte
	sent    bool // anything, since the last survey
}

type source struct {
	port   control.Port
	conn   syscall.RawConn
	credit *control.Credit
	ended  bool // under relay.mu
	spoken bool // under relay.mu
}

func newRelay(link *control.Link) *relay {
	return &relay{link: link, sources: make(map[control.Port]*source)}
}

func (r *relay) add(port control.Port, file *os.File) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	s := &source{port: port, conn: conn, credit: control.NewCredit()}
	r.sources[port] = s
	go func() {
		// Read calls back each time the descriptor becomes readable.
		_ = conn.Read(func(fd uintptr) (ended bool) {
			for more := true; more; {
				_, more, ended = r.forward(s, fd, s.credit.Await())
			}
			return ended
		})
	}()
	return nil
}

// forward sends up to limit bytes that fd holds now, and says whether it may hold more.
func (r *relay) forward(s *source, fd uintptr, limit int) (sent int, more, ended bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.ended {
		return 0, false, true
	}
	buffer := r.scratch[:min(limit, len(r.scratch))]
	// A terminal gives at most 4 KiB a read, so gather.
	for more = true; more && sent < len(buffer); {
		n, err := s.read(int(fd), buffer[sent:])
		if n > 0 {
			sent += n
		} else if err != unix.EINTR {
			more, ended = false, err != unix.EAGAIN // a terminal ends with EIO
		}
	}
	if sent > 0 {
		s.spoken, r.sent = true, true
		s.credit.Spend(sent)
		r.link.Send(control.Data{Port: s.port, Bytes: bytes.Clone(buffer[:sent])})
	}
	if s.ended = ended; ended {
		r.link.Send(control.Data{Port: s.port})
	}
	return sent, more, ended
}

// read is read(2), but answers the requests that a rank puts among its PMI lines. The kernel ends a
// read at the byte that descriptors came with.
func (s *source) read(fd int, buffer []byte) (int, error) {
	if s.port.Stream != control.PMI {
		return unix.Read(fd, buffer)
	}
	for {
		n, request, err := ownsocket.Receive(fd, buffer, ownsocket.MostInRequest)
		switch {
		case len(request) > 0:
			ownsocket.Answer(request)
		case errors.Is(err, unix.EMFILE): // a plain read drops the request, and the rank sees that
			n, _ = unix.Read(fd, buffer)
		default:
			return n, err
		}
		if n > 1 {
			return n - 1, nil
		}
	}
}

// catchUp sends what a port holds now, with or without credit.
func (r *relay) catchUp(port control.Port) {
	s := r.sources[port]
	_ = s.conn.Control(func(fd uintptr) { // fails only on a closed file, and these stay open
		for left, more := maxBuffered, true; more && left > 0; {
			var sent int
			sent, more, _ = r.forward(s, fd, left)
			left -= sent
		}
	})
}

// hasSpoken reports whether a rank has written anything to a port.
func (r *relay) hasSpoken(port control.Port) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sources[port].spoken
}

// survey reports what the ranks' outputs show of the strays.
func (r *relay) survey() (seen observation) {
	for port, s := range r.sources {
		if port.Stream == control.PMI {
			continue
		}
		_ = s.conn.Control(func(fd uintptr) { // these stay open
			state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			_, _ = unix.Poll(state, 0) // if it is interrupted, the next survey will tell
			if state[0].Revents&unix.POLLHUP == 0 {
				seen.holdsOutput, seen.busy = true, seen.busy || state[0].Revents&unix.POLLIN != 0
			}
		})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	seen.spoke, r.sent = r.sent, false
	return seen
}

// finish sends the last of the ranks' output.
func (r *relay) finish() {
	for port := range r.sources {
		r.catchUp(port)
	}
}

func (r *relay) taken(m control.Taken) {
	if s := r.sources[m.Port]; s != nil {
		s.credit.Return(m.Bytes)
	}
}

// reply never waits. A rank that follows the protocol has read its last reply and all but
// pmi.MaxUnreadOOB out-of-band messages, so its socket has room, and one that has died needs none.
func (r *relay) reply(m control.Data) {
	if s := r.sources[m.Port]; s != nil {
		_ = s.conn.Control(func(fd uintptr) { _ = unix.Send(int(fd), m.Bytes, unix.MSG_NOSIGNAL) })
	}
}

// input feeds a rank's standard input.
type input struct{ chunks *mailbox.Mailbox[[]byte] }

func newInput(link *control.Link, rank int, pipe *os.File) *input {
	in := &input{mailbox.New[[]byte]()}
	go func() {
		port, open := control.Port{Rank: rank, Stream: control.Stdin}, true
		for range in.chunks.Ready() {
			for _, chunk := range in.chunks.Take() {
				if !open {
					continue // other ranks are still reading
				}
				if _, err := pipe.Write(chunk); err != nil || len(chunk) == 0 {
					_, open, chunk = pipe.Close(), false, nil
				}
				link.Send(control.Taken{Port: port, Bytes: len(chunk)})
			}
		}
	}()
	return in
}
