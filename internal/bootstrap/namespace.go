package bootstrap

import (
	"strconv"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// Namespace returns where this host's ranks find each other's sockets.
func (j *Job) Namespace(environ []string) ownsocket.Namespace {
	if id, err := strconv.ParseUint(Getenv(environ, pmi.NetworkVariable), 10, 64); err == nil && j.mpirun != nil {
		return ownsocket.AgentNamespace(id, j.mpirun.fd)
	}
	if c, ok := j.launcher.(*client); ok {
		return ownsocket.RankNamespace(c.fd)
	}
	return ownsocket.RankNamespace(-1)
}
