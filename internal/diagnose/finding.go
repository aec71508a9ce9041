package diagnose

import "time"

// A Finding is something that the user should be told.
type Finding struct {
	Kind Kind `json:"kind"`
	Size int  `json:"size"` // of the job

	// Stuck are the ranks that wait only for each other, in order.
	Stuck []int `json:"stuck,omitempty"`
	// Snapshots has theirs. In an Overview it has those of all ranks that answered.
	Snapshots map[int]*Snapshot `json:"snapshots"`

	Stood time.Duration `json:"stood_ns,omitempty"` // how long a stall has been watched

	// Absent are the ranks that gave no snapshot for an Overview.
	Absent map[int]Absence `json:"absent,omitempty"`
}

// An Absence is what the launcher knows of a rank that did not answer.
type Absence struct {
	Host  string `json:"host,omitempty"`
	PID   int    `json:"pid,omitempty"`
	State string `json:"state,omitempty"` // such as "stopped" or "exited"; empty if it is unresponsive
}

// The states of an Absence.
const (
	Stopped   = "stopped"
	NotJoined = "not yet in MPI_Init"
	Foreign   = "running another MPI library"
	Finalized = "finalized"
	Exited    = "exited"
)

// A Kind is a kind of finding.
type Kind string

// The kinds of finding.
const (
	Deadlock    Kind = "deadlock"    // proved
	OutOfBudget Kind = "budget"      // a proved deadlock of sends that a budget at its cap can't take in
	NoProgress  Kind = "no progress" // a cycle that can't be proved has stood for long
	Undelivered Kind = "undelivered" // likewise, but something that was sent inside it has not arrived
	Buffering   Kind = "buffering"   // a budget had to grow; the first time only
	Overview    Kind = "overview"    // the user asked
)

// Fatal reports whether the job can never finish.
func (f *Finding) Fatal() bool { return f.Kind == Deadlock || f.Kind == OutOfBudget }

// Overdrawn returns the rank whose budget grew though no sender had to wait, if that is the finding.
func (f *Finding) Overdrawn() *Snapshot {
	if f.Kind == Buffering && len(f.Stuck) == 0 {
		for _, only := range f.Snapshots {
			return only
		}
	}
	return nil
}
