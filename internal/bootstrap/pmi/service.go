package pmi

// CommandService is our own extension: a message of any size from a rank to mpirun, in lines from
// NewPieces. Its reply has the same command, and one piece.
const CommandService = "service"

// Our server adds these fields to its reply to init only if they say something.
const (
	FieldUniverse       = "highball_universe" // the slots that the job could use, if more than its size
	FieldParent         = "highball_parent"   // for a spawned job: the network stack of its parents' root
	FieldOversubscribed = "highball_crowded"  // with the jobs that spawned it, the job overfills the host
)
