package station

import (
	"fmt"

	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
)

// Dependence says whether the job seems to wait for others.
func (s *Station) Dependence() diagnose.Dependence { return diagnose.Dependence(s.dependence.Load()) }

// Stirred is signalled when the Dependence has risen.
func (s *Station) Stirred() <-chan struct{} { return s.stirred }

// Closed is closed with the station.
func (s *Station) Closed() <-chan struct{} { return s.closed }

func (s *Station) noteDependence() {
	if d := int32(s.monitor.Dependence()); s.dependence.Swap(d) < d {
		select {
		case s.stirred <- struct{}{}:
		default:
		}
	}
}

// Relieve has the ranks whose budget holds up another job make room. It returns its overview of
// them from before, or nil if the station is closed.
func (s *Station) Relieve() *diagnose.Finding {
	f := s.Survey(false)
	if f == nil {
		return nil
	}
	for _, rank := range f.Thronged() {
		if s.relievedForOthers.Store(true); f.Snapshots[rank].WouldGrow {
			s.noteOthersBuffering(f.Snapshots[rank])
		}
		s.order(rank, wire.Order{Question: diagnose.Question{Relieve: true}})
	}
	return f
}

func (s *Station) noteOthersBuffering(receiver *diagnose.Snapshot) {
	s.noted.Do(func() {
		s.config.Report(fmt.Sprintf("highball: note: another job relies on buffering, so rank %d (pid %d) will hold more than unexpected_limit "+
			"of its messages, up to unexpected_cap; post the receives earlier to save that memory\n", receiver.Rank, receiver.PID), false)
	})
}
