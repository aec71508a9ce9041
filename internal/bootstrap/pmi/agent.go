package pmi

import "fmt"

// By these a rank can tell mpirun's socket with no help from its environment.
const (
	MpirunFD  = 10                 // above 9, because wrapper scripts take 3 to 9 for their own
	AgentFlag = "--highball-agent" // the one argument of the process that made it
)

// AgentVariable names an abstract Unix socket, for a program whose wrapper has closed MpirunFD. The
// agent answers a descendant of one of its ranks with copies of its descriptors, under a Label.
const AgentVariable = "PMI_HIGHBALL_AGENT"

// NetworkVariable has the number of the agent's network namespace. An agent that sets it makes
// sockets for the ranks that are in another.
const NetworkVariable = "PMI_HIGHBALL_NETWORK"

// The order of the lent copies.
const (
	LentSocket = iota
	LentShelf  // only in a job that is recorded
	MostLent
)

// Label says whose a lent socket is.
func Label(rank, size int) string { return fmt.Sprintf("rank %d of %d", rank, size) }
