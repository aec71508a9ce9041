// Package diagnose tells why a job is stuck.
//
// A rank that has waited for a while sends the job's Monitor a Snapshot, over a path apart from
// the data. The monitor looks for a set of ranks that wait only for each other, and asks those
// again. Two snapshots that agree, with nothing in flight inside the set, prove a deadlock,
// provided that no rank has another thread that could call MPI. Only proof ends a job.
//
// Like the engine, the monitor does no I/O and reads no clock. Ranks are those of the whole job.
package diagnose

import (
	"iter"
	"time"
)

// AnyRank is the peer of a receive from any source.
const AnyRank = -1

// A Question goes from the monitor to a rank.
type Question struct {
	Round  uint64 `json:"round,omitempty"`  // to be answered by a snapshot with this number, if not 0
	Detail bool   `json:"detail,omitempty"` // with source lines, which take time to find

	// Relieve has the rank make room for messages that lack only credit.
	Relieve bool `json:"relieve,omitempty"`
}

// A Snapshot is what one rank was doing at one moment.
type Snapshot struct {
	Rank  int    `json:"rank"`
	Round uint64 `json:"round,omitempty"` // 0 if nobody asked
	Host  string `json:"host,omitempty"`
	PID   int    `json:"pid,omitempty"`

	Waits []Wait `json:"waits,omitempty"` // none if the rank is outside MPI
	// Steps are what its non-blocking collectives wait for. When one is met, the rank may send.
	Steps []Need `json:"steps,omitempty"`
	// Others are open requests that a polling loop may be waiting for as well.
	Others     []Need          `json:"others,omitempty"`
	Locks      []Need          `json:"locks,omitempty"`      // that it holds on windows
	Unready    []Unready       `json:"unready,omitempty"`    // if Detail was asked for
	Unreceived []Need          `json:"unreceived,omitempty"` // if Detail was asked for
	Comms      map[uint64]Comm `json:"comms,omitempty"`      // those that the above name
	Peers      []Peer          `json:"peers,omitempty"`      // in order
	RemoteJobs *RemoteJobs     `json:"abroad,omitempty"`     // nil if it has met no other job

	Solitary   bool `json:"solitary,omitempty"`   // only one thread at a time calls MPI
	OneCaller  bool `json:"one_caller,omitempty"` // its thread level says so, but another thread could open a session
	Finalizing bool `json:"finalizing,omitempty"` // it will send nothing more
	Exited     bool `json:"exited,omitempty"`     // and its process has ended
	Restless   bool `json:"restless,omitempty"`   // the library has work that needs no other rank

	CPU   time.Duration `json:"cpu_ns"` // used by the process so far
	Polls uint64        `json:"polls,omitempty"`

	// The budget for unexpected messages in bytes, what it was at the start, how far it may
	// grow, and what is held.
	Budget      int  `json:"budget"`
	FirstBudget int  `json:"first_budget"`
	BudgetCap   int  `json:"budget_cap"`
	Held        int  `json:"held"`
	WouldGrow   bool `json:"would_grow,omitempty"` // no idle credit is left to relieve senders with
	Overdrawn   bool `json:"overdrawn,omitempty"`  // its holders have used it after all, so the budget has grown
}

// A Wait is a call that is blocked, or a loop that polls in vain. It ends when all the needs of
// any one alternative are met.
type Wait struct {
	Serial       uint64        `json:"serial"`
	Call         string        `json:"call"`           // MPI_Recv, mpi.Recv
	Site         string        `json:"site,omitempty"` // solver.c:88, if Detail was asked for
	Waited       time.Duration `json:"waited_ns"`
	Polling      bool          `json:"polling,omitempty"`
	Open         bool          `json:"open,omitempty"`    // a deadline, or something unknown, may end it
	Remote       string        `json:"outside,omitempty"` // whom it waits for in other jobs; those needs are not listed
	Alternatives [][]Need      `json:"alternatives"`
}

// A Need is something that only another rank can bring about. It also describes a message that
// has come and that nobody has asked for.
type Need struct {
	Kind NeedKind `json:"kind"`
	Peer int      `json:"peer"` // or AnyRank
	Comm uint64   `json:"comm"`
	Tag  int      `json:"tag"` // AnyTag is -2
	Size int      `json:"size,omitempty"`

	Count       int         `json:"count,omitempty"`      // of unreceived messages
	Starved     bool        `json:"starved,omitempty"`    // a send that lacks only credit
	JobEnded    bool        `json:"deserted,omitempty"`   // only a job that has ended could meet it; the peer is the rank itself
	Collective  *Collective `json:"collective,omitempty"` // set if it is a part of one
	Partitioned bool        `json:"partitioned,omitempty"`
	Lock        Lock        `json:"lock,omitzero"`
}

// A NeedKind says what the peer has to do.
type NeedKind string

// The kinds of need.
const (
	NeedMessage NeedKind = "message" // send
	NeedReceive NeedKind = "receive" // receive
	NeedReady   NeedKind = "ready"   // call MPI_Pready; the peer is the rank itself

	NeedLock     NeedKind = "lock"     // unlock a window
	NeedPost     NeedKind = "post"     // expose one
	NeedComplete NeedKind = "complete" // end its access to one

	NeedTransfer NeedKind = "transfer" // nothing: its library finishes what is under way
	NeedLost     NeedKind = "lost"     // nothing that the library knows of; the peer is the rank itself
)

// internal reports whether a need is the library's to meet. It has only a kind and a peer.
func (n Need) internal() bool { return n.Kind == NeedTransfer || n.Kind == NeedLost }

// A Collective identifies one collective call on a communicator.
type Collective struct {
	Sequence int    `json:"sequence"`       // equal for the calls that belong together
	Name     string `json:"name,omitempty"` // MPI_Bcast; empty if no longer known
	Root     int    `json:"root"`           // in the communicator; -1 if it has none
}

// A Comm is a communicator.
type Comm struct {
	Name    string `json:"name,omitempty"`    // the user's text
	Noun    string `json:"noun,omitempty"`    // what it stands for, such as a file, if it is the library's own
	Members Ranks  `json:"members,omitempty"` // in order; none if it has been freed
	Senders Ranks  `json:"senders,omitempty"` // for an intercommunicator, its remote group
	Partial bool   `json:"partial,omitempty"` // processes of other jobs are left out of the senders
}

// Ranks is a list of ranks, in runs.
type Ranks []Run

// A Run is an arithmetic progression.
type Run struct {
	First  int `json:"first"`
	Stride int `json:"stride"`
	Count  int `json:"count"`
}

// Append adds a rank to the end.
func (r Ranks) Append(rank int) Ranks {
	if len(r) > 0 {
		last := &r[len(r)-1]
		if last.Count == 1 {
			last.Stride = rank - last.First
		}
		if rank == last.First+last.Count*last.Stride {
			last.Count++
			return r
		}
	}
	return append(r, Run{rank, 1, 1})
}

// All yields the ranks in order.
func (r Ranks) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, run := range r {
			for i := range run.Count {
				if !yield(run.First + i*run.Stride) {
					return
				}
			}
		}
	}
}

// A Peer is the state of the link to another rank. Nothing is in flight on it if each end has
// received what the other has sent, and neither is busy.
type Peer struct {
	Rank     int    `json:"rank"`
	Sent     uint64 `json:"sent"`
	Received uint64 `json:"received"`
	Busy     bool   `json:"busy,omitempty"`
	Arrived  uint64 `json:"arrived,omitempty"` // bytes of rendezvous data from it, which Received leaves out

	Queued int    `json:"queued,omitempty"` // sends that wait for room on the link
	Open   int    `json:"open,omitempty"`   // transfers
	Credit int    `json:"credit"`           // bytes that this rank may still send eagerly
	Share  int    `json:"window"`           // of its budget, which the peer may fill
	Link   string `json:"link,omitempty"`   // with Detail: the transport, and its rails
}
