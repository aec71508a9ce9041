// Package p2p is the engine: it matches messages with receives, keeps each receiver within its
// budget, and makes progress. It does no I/O and reads no clock, but through its transport.
//
// # Protocol
//
// A message that fits one frame, and for which the sender has credit, goes at once:
//
//	sender ── message ──▶ receiver
//
// Any other is offered. The sender keeps the data until the receiver asks for it:
//
//	sender ── offer ────▶ receiver
//	       ◀─ ask ───────             a range, perhaps with an address to place it at
//	       ── data ... ─▶             or "placed", after a direct copy
//	       ◀─ fetched ───             if the receiver copied a part itself, or the data was on loan
//
// # Why it cannot hang
//
// Offers need no credit and are never held back, so a later message can always meet its
// receive. Their number is bounded by the sender's open requests; a sender that frees its
// requests is paced.
//
// What a process owes a peer is state on a request or on the peer, never a queued packet, and
// every turn of progress tries again to write it. A frame needs only room on the link, and
// room always comes, because taking a frame in needs no resource and sends nothing. A peer
// that is outside MPI while we depend on it is nudged, and takes frames in the background.
//
// # Locking
//
// A method of Engine needs its lock, unless its comment says that it needs none, or takes the lock
// itself. Waits let others have the lock while they block, and so does a task while it runs user
// code: any method that makes progress may give the lock up for a time.
package p2p
