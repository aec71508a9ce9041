// Package rma is one-sided communication: windows, operations on them, and epochs.
//
// # Paths
//
// The ranks of a window that share a host are near each other, and share one segment. It holds a
// control block for each of them and, if the library allocates it, their memory.
//
//	mapped memory, or the rank's own     loads, stores and atomic instructions
//	a near rank's own memory             copies by the kernel, if it agrees and the runs are long
//	anything else                        records on the stream to the target, which applies them
//
// All three respect the target's accumulate lock, so accumulates are atomic whichever path each takes. They
// keep their order, because a stream does, and an origin leaves it only when it is idle. They store
// only what they change (change.go).
//
// # Why it cannot hang
//
// Lock and Start block until the origin may go on. So a target never holds an operation back: it
// applies each record as it arrives, in the background if it is computing.
//
// An origin has a bounded charge outstanding with each target, which covers its requests and the
// replies to them. Replies and acknowledgements need no credit. An operation that finds none waits
// in a short queue, with its data still in the program's buffer, and a call that finds the queue
// full makes progress until it is not. A call that needs no progress makes some now and then (poll.go).
//
// # Locking
//
// The engine's lock guards all that changes, but for the epoch and the control blocks, which are
// atomic. An operation on mapped memory takes no lock, unless it goes on to make progress.
package rma
