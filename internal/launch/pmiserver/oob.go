package pmiserver

import (
	"fmt"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// maxOOB is the size beyond which a rank's out-of-band message is dropped.
const maxOOB = 64 << 20

// oob is the state of one program's out-of-band messages.
type oob struct {
	pid    int // as the program reported it; 0 if it takes no such messages
	unread int
	pieces []byte
	size   int // of all the pieces so far, kept or not
}

// A RankState is how far a rank has come.
type RankState struct {
	Joined, Inside bool
	PID            int // of the program inside MPI, if it is Highball's
}

// RankState returns a rank's.
func (s *Server) RankState(rank int) RankState {
	c := &s.ranks[rank]
	return RankState{Joined: c.round > 0, Inside: s.current(c), PID: c.pid}
}

// current leaves out a rank that is still finalizing while others have begun the next program.
func (s *Server) current(c *client) bool { return c.inside && c.round == s.round }

// SendOOB sends a rank a message of at most pmi.MaxPiece bytes, if it takes them and is reading.
func (s *Server) SendOOB(rank int, message []byte) (sent bool) {
	c := &s.ranks[rank]
	if !s.current(c) || c.pid == 0 || c.unread >= pmi.MaxUnreadOOB {
		return false
	}
	c.unread++
	s.reply(rank, []byte(pmi.NewOOB(message)[0]+"\n"))
	return true
}

func (s *Server) takeOOB(rank int, request pmi.Line) error {
	c := &s.ranks[rank]
	piece, last, err := request.Piece()
	if err != nil {
		return fmt.Errorf("rank %d sent a garbled aside: %w", rank, err)
	}
	if c.size += len(piece); c.size <= maxOOB {
		c.pieces = append(c.pieces, piece...)
	}
	if last {
		if c.size <= maxOOB && s.current(c) {
			s.job.OOB(rank, c.pieces)
		}
		c.pieces, c.size = nil, 0
	}
	return nil
}
