package ownsocket

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// A request to the agent is one byte on the rank's PMI socket, with descriptors: one end of a new
// pair of sockets for the answer, and perhaps a connection to check. The answer is an errno in one
// byte, with a new socket unless there was such a connection. So the agent keeps nothing for a rank.

// MostInRequest is how many descriptors a request has room for.
const MostInRequest = 2

// inFlightPause gives receivers time to take the descriptors that fill the user's allowance.
const inFlightPause = time.Millisecond

var errNoAnswer = errors.New("mpirun's agent gave no answer (see its ulimit -n)")

func requestSocket(agent int) (int, error) {
	fds, err := request(agent)
	if len(fds) != 1 {
		CloseAll(fds)
		return -1, cmp.Or(err, errNoAnswer)
	}
	return fds[0], nil
}

// requestCheck has the agent compare the user at the other end of a connection with this one. It
// does not wait out ETOOMANYREFS, since the descriptors in flight may be behind that connection.
func requestCheck(agent, connection int) error {
	_, err := request(agent, connection)
	if err == unix.EPERM {
		return ErrStranger
	}
	return err
}

func request(agent int, more ...int) ([]int, error) {
	pair, err := descriptor.Make(func() ([2]int, error) { return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0) })
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(pair[0]) }()
	for err = unix.EINTR; err == unix.EINTR; {
		err = unix.Sendmsg(agent, []byte{0}, unix.UnixRights(append(pair[1:], more...)...), nil, unix.MSG_NOSIGNAL)
	}
	if _ = unix.Close(pair[1]); err != nil {
		return nil, fmt.Errorf("writing to mpirun's agent: %w", err)
	}
	errno := make([]byte, 1)
	n, fds, err := Receive(pair[0], errno, 1)
	switch {
	case n == 0:
		return nil, cmp.Or(err, errNoAnswer)
	case errno[0] != 0:
		return nil, unix.Errno(errno[0])
	}
	return fds, nil
}

// Answer is the agent's side of a request. It closes the descriptors, and never waits.
func Answer(fds []int) {
	defer CloseAll(fds)
	send := func(errno unix.Errno, rights []byte) error {
		return unix.Sendmsg(fds[0], []byte{byte(errno)}, rights, nil, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
	}
	var err error
	if len(fds) > 1 {
		err = compareUsers(fds[0], fds[1])
	} else {
		var socket int
		if socket, err = newSocket(); err == nil {
			defer func() { _ = unix.Close(socket) }()
			if err = send(0, unix.UnixRights(socket)); err == nil {
				return
			}
		}
	}
	errno, _ := errors.AsType[unix.Errno](err)
	_ = send(errno, nil) // a rank that gets no answer says so
}

// compareUsers returns EPERM unless one user is at the other ends of both sockets.
func compareUsers(a, b int) error {
	first, err := unix.GetsockoptUcred(a, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return err
	}
	second, err := unix.GetsockoptUcred(b, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err == nil && first.Uid != second.Uid {
		return unix.EPERM
	}
	return err
}
