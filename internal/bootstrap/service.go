package bootstrap

import (
	"fmt"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// AskMpirun sends mpirun a service request, and waits for the answer. The job must be UnderMpirun.
func (j *Job) AskMpirun(request []byte) ([]byte, error) {
	c := j.mpirun
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finalized {
		return nil, errLeft
	}
	for _, line := range pmi.NewPieces(pmi.CommandService, request) {
		if err := c.send(string(line)); err != nil {
			return nil, fmt.Errorf("writing to mpirun: %w", err)
		}
	}
	reply, err := c.receive()
	if err != nil {
		return nil, fmt.Errorf("reading from mpirun: %w", err)
	}
	answer, _, err := reply.Piece()
	return answer, err
}
