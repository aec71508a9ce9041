package bootstrap

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// UnderMpirun reports whether the launcher is our own, which carries out-of-band messages.
func (j *Job) UnderMpirun() bool { return j.mpirun != nil }

// MpirunSocket returns the descriptor on which mpirun takes an abort, or -1. Behind a wrapper it need not be PMI_FD.
func (j *Job) MpirunSocket() int {
	if j.mpirun == nil {
		return -1
	}
	return j.mpirun.fd
}

// SendOOB sends mpirun an out-of-band message, and blocks while that is not reading. It is for one
// goroutine at a time, and works while another is in Fence.
func (j *Job) SendOOB(message []byte) error {
	for _, line := range pmi.NewOOB(message) {
		if err := j.mpirun.send(string(line)); err != nil {
			return err
		}
	}
	return nil
}

// ListenOOB passes mpirun's out-of-band messages to onMessage, which must not block, from now until Close.
func (j *Job) ListenOOB(onMessage func(message []byte)) { go j.mpirun.listen(onMessage) }

type reply struct {
	line pmi.Line
	err  error
}

// listen takes over all reading from the socket, and passes replies to the calls that wait for them.
func (c *client) listen(onMessage func([]byte)) {
	c.mu.Lock()
	var file *os.File
	if !c.finalized {
		file = pollable(c.fd)
	}
	if file == nil {
		c.mu.Unlock()
		return
	}
	defer func() { _ = file.Close() }()
	replies := make(chan reply, 1)
	defer close(replies)
	c.replies, c.onMessage = replies, onMessage
	c.mu.Unlock()

	for _, message := range c.early {
		c.onOOB(message)
	}
	raw, _ := file.SyscallConn() // fails only for nil
	read := func(buffer []byte) (n int, err error) {
		closed := raw.Read(func(fd uintptr) bool {
			n, _, err = unix.Recvfrom(int(fd), buffer, unix.MSG_DONTWAIT)
			return err != unix.EAGAIN
		})
		return n, errors.Join(closed, err)
	}
	for {
		line, err := c.nextReply(read)
		// What follows the last reply is for the next program that the rank's script runs.
		if replies <- (reply{line, err}); err != nil || line.Field("cmd") == "finalize_ack" {
			return
		}
	}
}

// pollable returns a copy of a socket that can be waited for in Go's poller, where that holds no
// thread, or nil. The socket is shared with other programs, so it is left to block.
func pollable(fd int) *os.File {
	copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil
	}
	_ = unix.SetNonblock(copied, true) // for NewFile to see
	defer func() { _ = unix.SetNonblock(copied, false) }()
	return os.NewFile(uintptr(copied), "PMI")
}

// onOOB keeps the messages that come before anybody listens. There are at most pmi.MaxUnreadOOB.
func (c *client) onOOB(message []byte) {
	if c.onMessage == nil {
		c.early = append(c.early, message)
		return
	}
	c.onMessage(message)
	if c.received++; c.received%pmi.OOBBatch == 0 {
		_ = c.send("cmd=" + pmi.CommandOOBAck) // the next read will fail too
	}
}
