package monitor

import (
	"fmt"

	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
)

// Dependence says whether the job seems to wait for others.
func (s *Server) Dependence() diagnose.Dependence { return diagnose.Dependence(s.dependence.Load()) }

// DependenceRose is signalled when the Dependence has risen.
func (s *Server) DependenceRose() <-chan struct{} { return s.rose }

// Closed is closed with the server.
func (s *Server) Closed() <-chan struct{} { return s.closed }

func (s *Server) noteDependence() {
	if d := int32(s.monitor.Dependence()); s.dependence.Swap(d) < d {
		select {
		case s.rose <- struct{}{}:
		default:
		}
	}
}

// Relieve raises the unexpected-message budget of the ranks where that blocks a remote job. It returns
// the overview that it went by, or nil if the server is closed.
func (s *Server) Relieve() *diagnose.Finding {
	f := s.Survey(false)
	if f == nil {
		return nil
	}
	for _, rank := range f.BlockedByBudget() {
		if s.relievedForOthers.Store(true); f.Snapshots[rank].WouldGrow {
			s.noteOthersBuffering(f.Snapshots[rank])
		}
		s.order(rank, wire.Order{Question: diagnose.Question{Relieve: true}})
	}
	return f
}

func (s *Server) noteOthersBuffering(receiver *diagnose.Snapshot) {
	s.noted.Do(func() {
		s.config.Report(fmt.Sprintf("highball: note: another job relies on buffering, so rank %d (pid %d) will hold more than unexpected_limit "+
			"of its messages, up to unexpected_cap; post the receives earlier to save that memory\n", receiver.Rank, receiver.PID), false)
	})
}
