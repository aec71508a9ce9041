package pmiserver

import (
	"encoding/base64"
	"fmt"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

func (s *Server) takeService(rank int, request pmi.Line) error {
	c := &s.ranks[rank]
	piece, last, err := request.Piece()
	if err != nil || len(c.request) > maxOOB {
		return fmt.Errorf("rank %d sent a service request that is garbled or too long", rank)
	}
	if c.request = append(c.request, piece...); last {
		s.job.Service(rank, c.request)
		c.request = nil
	}
	return nil
}

// AnswerService replies to a rank's service request.
func (s *Server) AnswerService(rank int, answer []byte) {
	s.answer(rank, "%s data=%s", pmi.CommandService, base64.RawStdEncoding.EncodeToString(answer))
}

// familyFields returns the fields of the reply to init that concern other jobs.
func (s *Server) familyFields(rank int) (fields string) {
	if s.job.Universe > len(s.ranks) {
		fields += fmt.Sprintf(" %s=%d", pmi.FieldUniverse, s.job.Universe)
	}
	if s.job.ParentSite != "" && s.ranks[rank].round == 1 {
		fields += " " + pmi.FieldParent + "=" + s.job.ParentSite
	}
	if s.job.Oversubscribed[s.job.Mapping.HostOf(rank)] {
		fields += " " + pmi.FieldOversubscribed + "=1"
	}
	return fields
}
