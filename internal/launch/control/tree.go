package control

import (
	"syscall"
	"time"

	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/topology"
)

// Envelope carries a message between the controller and another host, in either direction.
// Proxies pass it on unopened, so they need not know of a new kind of message.
type Envelope struct {
	Host    int // in the controller's numbering, or Root
	Agent   int // among those of the host, or Proxy
	Message Message
}

// The addresses that are no numbered host or agent.
const (
	Root  = -1 // the proxy on mpirun's own host
	Proxy = -1 // a host's proxy itself
)

// Settings is the first message to a proxy, and is the same for all.
type Settings struct {
	Executable string   // mpirun's path on the other hosts
	Prefix     string   // from --prefix
	Shell      []string // the remote shell and its options; with none, srun is used
	Environ    []string // mpirun's own
	Dir        string
	Params     param.Values
}

// StartProxy has a proxy start another. Ready or Lost follows.
type StartProxy struct {
	Host       int
	Name, User string
	Port       int
}

// Ready is a proxy's first message.
type Ready struct {
	Machine   *topology.Machine
	OpenFiles uint64 // the limit on them
	PID       int
	Note      string // for the user, if the host is not as mpirun's
}

// Lost tells that a proxy could not be started or is out of reach, and with it all that it started.
type Lost struct {
	Host   int
	Reason string
}

// Ended tells that an agent's process is gone.
type Ended struct{ Status syscall.WaitStatus }

// Shutdown has a proxy end all that it has started, and then itself.
type Shutdown struct{}

// ShutdownTimeout is how long that may take. Whoever is out of reach ends by itself later.
const ShutdownTimeout = 5 * time.Second

func (Envelope) message()   {}
func (Settings) message()   {}
func (StartProxy) message() {}
func (Ready) message()      {}
func (Lost) message()       {}
func (Ended) message()      {}
func (Shutdown) message()   {}
