// Package control is all that passes between a job's controller and its agents. It needs
// only a byte stream in each direction: no descriptor, file or memory is shared.
package control

import (
	"syscall"
	"time"
)

// Stream names one of a rank's descriptors.
type Stream uint8

// The streams. PMI runs both ways.
const (
	Stdout Stream = iota
	Stderr
	PMI
	Stdin
)

// Port is one stream of one rank.
type Port struct {
	Rank   int
	Stream Stream
}

// MaxCredit is how many bytes of a port may be sent and not yet Taken. Whoever writes faster
// than the far end reads is held up as by a pipe, and nobody else is.
const MaxCredit = 128 << 10

// Message is one of the types that messages lists.
type Message interface{ message() }

// Launch is the first message to an agent, and gives it its ranks.
type Launch struct {
	Size         int    // of the whole job
	Universe     int    // the slots that it and the jobs that it spawns may use
	LocalSize    int    // its ranks on the agent's host
	Places       string // of those ranks, from topology.FormatPlaces
	Programs     []Program
	Env          []string // on top of the agent's own environment: NAME=VALUE, or NAME to unset it
	MergeStreams bool     // a rank's standard error is its standard output
	ReplaceMPI   bool     // programs get Highball, whichever MPI they were built for
	Recording    Recording
	Ranks        []Rank
}

// Program is what some of a job's ranks run.
type Program struct {
	Argv []string
	Dir  string   // to run in, if not the agent's own
	Path []string // directories to look for it in, before PATH
	Env  []string // on top of Launch.Env
}

// Rank is one process to start.
type Rank struct {
	Rank       int
	LocalRank  int   // among the ranks of its host
	Program    int   // index into Launch.Programs
	CPUs       []int // none if it is unbound
	MustBind   bool  // a binding that fails is an error
	ReadsInput bool
}

// Signal has an agent pass a signal to its ranks. From an agent, it tells of one that the
// agent received.
type Signal struct{ Signal syscall.Signal }

// Stop has an agent signal its ranks, and kill whatever is left of them after Grace.
type Stop struct {
	Signal syscall.Signal
	Grace  time.Duration
}

// Data carries bytes from or to a rank. With no bytes, it ends the stream.
type Data struct {
	Port  Port
	Bytes []byte
}

// Taken returns credit to a port's sender. Replies on PMI need none: each answers a request.
// On Stdin, one of no bytes says that the rank reads no more.
type Taken struct {
	Port  Port
	Bytes int
}

// Exited tells that a rank has ended. All that it wrote to PMI has been sent before.
type Exited struct {
	Rank   int
	Status syscall.WaitStatus
}

// Failed tells that an agent could not start all its ranks, or that one has escaped to another MPI.
type Failed struct {
	Status int // for mpirun to exit with
	Reason string
}

// ProcessQuery asks an agent about the processes of some ranks. It sends back those that still run.
type ProcessQuery struct {
	Number    int
	Processes map[int]Process // by rank
}

// Process is a rank's. In a question it has the id that the program gave for itself, if any.
type Process struct {
	PID     int
	Stopped bool
}

// Strays tells of processes that still run when an agent's ranks have ended. Unless they are
// awaited, the agent does no more until they end, or it gets a Release or a Stop.
type Strays struct {
	Count      int
	Names      []string // of the first MostNamed
	Awaited    bool
	HoldOutput bool
}

// MostNamed is how many strays a message names.
const MostNamed = 4

// Release has an agent finish, and leave its strays running.
type Release struct{}

// Finished is an agent's last message: its processes are gone or released, and their output has been sent.
type Finished struct{}

func (Launch) message()       {}
func (Signal) message()       {}
func (Stop) message()         {}
func (Data) message()         {}
func (Taken) message()        {}
func (Exited) message()       {}
func (Failed) message()       {}
func (ProcessQuery) message() {}
func (Strays) message()       {}
func (Release) message()      {}
func (Finished) message()     {}

// messages lists the types for the codec.
func messages() []Message {
	return []Message{
		Launch{}, Signal{}, Stop{}, Data{}, Taken{}, Exited{}, Failed{}, ProcessQuery{}, Finished{}, Time{}, Recorded{},
		Envelope{}, Settings{}, StartProxy{}, Ready{}, Lost{}, Ended{}, Shutdown{}, Strays{}, Release{},
	}
}
