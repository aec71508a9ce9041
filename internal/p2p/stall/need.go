package stall

// A Need is something that only a peer can bring about.
type Need struct {
	Kind Kind
	Peer int // a process, or negative for any source

	// The envelope of a message. For a window, Context is its id.
	Context     uint64
	Source, Tag int32

	Signature uint32 // of the collective that the message belongs to
	Size      int
	Starved   bool   // a send that the receiver would take in, if it had the budget
	Ticket    Ticket // for a Lock
}

// A Kind says what the peer has to do.
type Kind uint8

// The kinds of Need.
const (
	Message    Kind = iota // send, for a receive or a probe
	Match                  // receive, for a send
	Word                   // write a word in shared memory
	Lock                   // grant the lock on its part of a window
	Exposure               // call MPI_Win_post
	Completion             // call MPI_Win_complete
	Transfer               // exchange frames, which needs nothing of its program
	Lost                   // nothing that the library knows of, which is our fault; the peer is this process
)

// A Ticket is a place in the queue for a window's lock.
type Ticket struct {
	Exclusive bool
	Placed    bool   // Turn is known
	Turn      uint32 // how many exclusive tickets came before
}
