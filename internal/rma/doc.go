// Package rma is one-sided communication: windows, operations on them, and epochs.
//
// # Paths
//
// The ranks of a window that share a host are near each other, and share one segment. It holds a
// control block for each of them, their counts of posts and completions (notice.go) and, if the
// library allocates it, their memory.
//
//	mapped memory, or the rank's own   loads, stores and atomic instructions     operation.go, accumulate.go
//	a near rank's heap                 the same, once it is mapped               across.go
//	a near rank's other memory         copies by the kernel, or records          across.go, attention.go
//	anything else                      records, which the target applies         connection.go, target.go
//
// All of them respect the target's accumulate lock (acclock.go), so accumulates are atomic whichever
// path each origin takes. They keep their order, because a connection does, and an origin bypasses
// it only when it is idle. They store only what they change (change.go).
//
// # Why it cannot hang
//
// Lock and Start block until the origin may go on. So a target never holds an operation back: it
// applies each record as it arrives, in the background if it is computing.
//
// An origin has a fixed credit with each target, which covers its requests and the
// replies to them. Replies and acknowledgements need no credit. An operation that finds none waits
// in a short queue, with its data still in the program's buffer, and a call that finds the queue
// full makes progress until it is not. A call that needs no progress makes some now and then (poll.go).
//
// # Locking
//
// The engine's lock guards all that changes, but for the epoch, the control blocks and the counts of
// notices, which are atomic. An operation on mapped memory takes no lock, unless it goes on to make progress.
package rma
