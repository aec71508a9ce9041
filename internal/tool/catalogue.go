package tool

// The names of the categories.
const (
	Parameters    = "parameters"
	Performance   = "performance"
	Matching      = "matching"
	Budget        = "budget"
	Transport     = "transport"
	Crossing      = "crossing"
	Communicators = "communicators"
)

// A Category groups variables, events and other categories, which name it.
type Category struct{ Name, Parent, Help string }

// Categories returns the categories. Every control variable is in Parameters.
func Categories() []Category {
	return []Category{
		{Parameters, "", "The parameters that mpirun sets with --mca."},
		{Performance, "", "The state and the traffic of this process."},
		{Matching, Performance, "Messages and receives that wait for each other."},
		{Budget, Performance, "Memory for messages that come before their receives."},
		{Transport, Performance, "Messages to and from other processes."},
		{Crossing, Performance, "How the calls of a thread enter Go."},
		{Communicators, "", "The program's communicators."},
	}
}

// An Event is something that a tool can be told of, on the thread of the call that brings it about.
type Event struct {
	Name, Category, Help string
	Elements             []string // each an int32
}

// The indices of the events.
const (
	CommCreated = iota
	CommFreed
)

// Events returns the events.
func Events() []Event {
	elements := []string{"rank", "size"}
	return []Event{
		CommCreated: {"communicator_created", Communicators, "A call is about to return a new communicator.", elements},
		CommFreed:   {"communicator_freed", Communicators, "MPI_Comm_free has freed a communicator.", elements},
	}
}
