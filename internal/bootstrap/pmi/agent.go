package pmi

import "fmt"

// By these a rank can tell mpirun's socket with no help from its environment.
const (
	MpirunFD  = 10                 // above 9, because wrapper scripts take 3 to 9 for their own
	AgentFlag = "--highball-agent" // the one argument of the process that made it
)

// AgentVariable names an abstract Unix socket, for a program whose wrapper has closed MpirunFD. The
// agent answers a descendant of one of its ranks with copies of that rank's descriptors, and the text of Owner.
const AgentVariable = "PMI_HIGHBALL_AGENT"

// NetworkVariable has the number of the agent's network namespace. An agent that sets it makes
// sockets for the ranks that are in another.
const NetworkVariable = "PMI_HIGHBALL_NETWORK"

// The order in which the agent passes those descriptors.
const (
	PassedPMI   = iota
	PassedTrace // only in a job that is recorded
	MostPassed
)

// Owner names the rank whose descriptors are passed.
func Owner(rank, size int) string { return fmt.Sprintf("rank %d of %d", rank, size) }
