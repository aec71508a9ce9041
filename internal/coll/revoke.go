package coll

import "github.com/highball-mpi/highball/internal/p2p"

// A revocation ends a wait on the boards with a panic, which the call catches. So the member posts
// nothing more, and no step between the two has to ask whether its wait was in vain.

// leftRevoked stands for the last stamp of a member whose calls a revocation has cut short.
const leftRevoked = ^uint64(0)

func (b *boards) unwind() {
	b.unwinding = true
	panic(p2p.ErrRevoked())
}

// catch is deferred by a call on the boards. It lets every other panic pass.
func (b *boards) catch(done *bool, err *error) {
	if b.unwinding {
		b.unwinding = false
		*done = true
		*err, _ = recover().(error)
	}
}

// lastStamp needs the lock.
func (b *boards) lastStamp() uint64 {
	if b.engine.Revoked(b.context) {
		return leftRevoked
	}
	return b.Stamp
}
