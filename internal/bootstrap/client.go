package bootstrap

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// maxReply is far above PMI's limit, because Slurm sends a mapping of any length.
const maxReply = 16 << 20

var (
	errLeft   = errors.New("this rank has left its job")
	errHungUp = errors.New("it closed the connection")
)

// A refusal is a launcher's answer that a request failed. The conversation can go on.
type refusal struct {
	request string
	reply   pmi.Line
}

func (r refusal) Error() string {
	return fmt.Sprintf("the launcher answered %.200q with %.200q", r.request, r.reply)
}

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

// client talks PMI-1 over a blocking socket. Requests are never pipelined: servers take one
// read for one request.
type client struct {
	fd    int
	rank  int
	space string // the name of the job's key-value space
	hydra bool

	mu        sync.Mutex // held from a request to its reply
	finalized bool
	replies   chan reply // once listen has taken over

	// Only the goroutine that reads the socket touches these.
	unread    []byte
	onMessage func(message []byte)
	early     [][]byte
	received  int
}

func (c *client) put(key, value string) error {
	return c.publish(rankKey(c.rank, key), value)
}

func (c *client) publish(key, value string) error {
	_, err := c.call("cmd=put kvsname="+c.space+" key="+key+" value="+value, "put_result")
	return err
}

func (c *client) get(rank int, key string) (string, error) { return c.lookUp(rankKey(rank, key)) }

// rankKey gives each rank keys of its own in the one space that PMI has.
func rankKey(rank int, key string) string { return strconv.Itoa(rank) + "-" + key }

func (c *client) lookUp(key string) (string, error) {
	return c.ask("cmd=get kvsname="+c.space+" key="+key, "get_result", "value")
}

func (c *client) fence() error {
	_, err := c.call("cmd=barrier_in", "barrier_out")
	return err
}

// notice has no reply, so it needs no lock.
func (c *client) notice(text string) error { return c.send(string(pmi.NewNotice(text))) }

// abort has no reply either.
func (c *client) abort(code int) {
	if c.hydra {
		awaitReader(unix.Stdout)
		awaitReader(unix.Stderr)
		defer awaitHangUp(c.fd)
	}
	_ = c.send("cmd=abort exitcode=" + strconv.Itoa(code)) // a launcher that is gone needs no telling
}

// finalize leaves the descriptor open. PMI_FD still names it, so the number must not come to
// mean a file of the user's, and the rank may join again.
func (c *client) finalize() error {
	_, err := c.call("cmd=finalize", "finalize_ack")
	return err
}

// ask returns one field of the reply to a request.
func (c *client) ask(request, answer, field string) (string, error) {
	reply, err := c.call(request, answer)
	return reply.Field(field), err
}

// call sends a request and returns its reply, which must be a successful cmd=answer.
func (c *client) call(request, answer string) (pmi.Line, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finalized {
		return "", errLeft
	}
	if err := c.send(request); err != nil {
		return "", fmt.Errorf("writing to the launcher: %w", err)
	}
	reply, err := c.receive()
	if err != nil {
		return "", fmt.Errorf("reading from the launcher: %w", err)
	}
	if rc := reply.Field("rc"); reply.Field("cmd") != answer || rc != "" && rc != "0" {
		return "", refusal{request, reply}
	}
	c.finalized = answer == "finalize_ack"
	return reply, nil
}

func (c *client) send(request string) error {
	for rest := []byte(request + "\n"); len(rest) > 0; {
		n, err := unix.SendmsgN(c.fd, rest, nil, nil, unix.MSG_NOSIGNAL)
		if err == unix.EINTR {
			continue
		}
		if err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

func (c *client) receive() (pmi.Line, error) {
	if c.replies == nil {
		return c.nextReply(func(buffer []byte) (int, error) { return unix.Read(c.fd, buffer) })
	}
	r, open := <-c.replies
	if !open {
		return "", errHungUp
	}
	return r.line, r.err
}

// nextReply returns the next reply, after passing on the out-of-band messages that precede it.
func (c *client) nextReply(read func([]byte) (int, error)) (pmi.Line, error) {
	for {
		line, err := c.nextLine(read)
		if err != nil || line.Field("cmd") != pmi.CommandOOB {
			return line, err
		}
		message, _, err := line.Piece()
		if err != nil {
			return "", err
		}
		c.onOOB(message)
	}
}

func (c *client) nextLine(read func([]byte) (int, error)) (pmi.Line, error) {
	for searched := 0; searched < maxReply; {
		if i := bytes.IndexByte(c.unread[searched:], '\n'); i >= 0 {
			line := pmi.Line(c.unread[:searched+i])
			c.unread = c.unread[len(line)+1:]
			return line, nil
		}
		searched, c.unread = len(c.unread), slices.Grow(c.unread, 256)
		n, err := read(c.unread[searched:cap(c.unread)])
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return "", err
		case n == 0:
			return "", errHungUp
		}
		c.unread = c.unread[:searched+n]
	}
	return "", fmt.Errorf("its reply is longer than %d bytes", maxReply)
}
