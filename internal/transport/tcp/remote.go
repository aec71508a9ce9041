package tcp

import (
	"errors"
	"slices"
)

// A RemoteDirectory makes a Transport one for remote processes: those of other jobs. They have no ranks
// and no secret in common with this one. So a dialler names itself by its global ID, and both ends prove
// the secret of the one that answers, which it has given only to the jobs that it has met.
type RemoteDirectory interface {
	GlobalID() uint64 // this process's
	Identify(globalID uint64) (id int, ok bool)
	SecretOf(id int) []byte

	// Gone says that a process's last rail has closed for good. The cause is nil if it called Leave,
	// and ErrExited if its port is closed. The engine's lock is held.
	Gone(id int, cause error)
}

// ErrExited is the cause for a remote process that has ended without calling Leave.
var ErrExited = errors.New("it has exited")

func (c *conn) hello() preamble {
	if remote := c.t.config.Remote; remote != nil {
		globalID := remote.GlobalID()
		return preamble{int(int32(globalID)), int(int32(globalID >> 32)), c.ends.near, c.epoch}
	}
	return preamble{c.t.config.Self, c.link.id, c.ends.near, c.epoch}
}

// dialler returns who has sent a hello, if it is meant for this process.
func (t *Transport) dialler(hello preamble) (id int, ok bool) {
	if remote := t.config.Remote; remote != nil {
		return remote.Identify(uint64(uint32(hello.from)) | uint64(uint32(hello.to))<<32)
	}
	return hello.from, hello.to == t.config.Self
}

func (c *conn) secret() []byte {
	if remote := c.t.config.Remote; remote != nil && c.attempt != nil {
		return remote.SecretOf(c.link.id)
	}
	return c.t.secret
}

// reportGone tells the directory that l's peer is gone. It returns false for a peer within the job,
// whose loss the caller must treat as a failure.
func (l *link) reportGone(cause error) bool {
	remote := l.t.config.Remote
	if remote != nil && !l.exited {
		l.exited = true
		remote.Gone(l.id, cause)
	}
	return remote != nil
}

// Forget closes the links to the remote processes with count ids from first.
func (t *Transport) Forget(first, count int) {
	for id, l := range t.links {
		if id < first || id >= first+count {
			continue
		}
		l.exited = true
		for _, c := range slices.Clone(l.conns) {
			l.drop(c, false)
		}
		for _, a := range l.attempts {
			if a.conn != nil {
				a.conn.abandon(ErrExited)
			}
		}
		delete(t.links, id)
	}
}
