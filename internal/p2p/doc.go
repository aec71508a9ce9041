// Package p2p is the engine: it matches messages with receives, keeps each receiver within its
// budget, and makes progress. It does no I/O and reads no clock, but through its transport.
//
// # Protocol
//
// A message that fits one frame, and for which the sender has credit, is eager (eager.go):
//
//	sender ── eager ────▶ receiver
//
// Any other goes by rendezvous (rendezvous.go). The sender keeps the data until it has matched:
//
//	sender ── RTS ──────▶ receiver
//	       ◀─ CTS ───────             a range, perhaps with an address to put it at
//	       ── data ... ─▶             or "put done", after a direct copy
//	       ◀─ FIN ───────             if the receiver got a part itself, or the send was zero-copy
//
// A short synchronous send is eager too, and is then acknowledged (synchronous.go). All kinds meet their
// receives in match.go.
//
// # Why it cannot hang
//
// An RTS needs no credit and is never held back, so a later message can always meet its
// receive. Their number is bounded by the sender's open requests; a sender that frees its
// requests is paced.
//
// What a process owes a peer is state on a request or on the peer, never a queued packet, and
// every pass of progress tries again to write it. A frame needs only room on the link, and
// room always comes, because taking a frame in needs no resource, not even room for an answer. A peer
// that is outside MPI while we depend on it is woken, and makes asynchronous progress.
//
// # Locking
//
// A method of Engine needs its lock, unless its comment says that it needs none, or takes the lock
// itself. Waits let others have the lock while they block, and so does a task while it runs user
// code: any method that makes progress may give the lock up for a time.
package p2p
