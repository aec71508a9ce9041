// Package report presents the logs of a job's ranks: as a timeline, or as a summary.
package report

import (
	"fmt"

	"github.com/highball-mpi/highball/internal/trace"
)

// A Rank is all that is known of one. A job is a slice of them, in order.
type Rank struct {
	trace.Log
	Host  string
	Clock trace.Clock
}

func (r *Rank) recorded() bool { return r.Start != 0 }

// Notes says what the job's record lacks. With timeline, that includes events.
func Notes(job []Rank, timeline bool) (notes []string) {
	var silent, full []int
	var dropped int64
	for id := range job {
		if r := &job[id]; !r.recorded() {
			silent = append(silent, id)
		} else if r.Dropped > 0 && timeline {
			full, dropped = append(full, id), dropped+r.Dropped
		}
	}
	if len(silent) > 0 {
		notes = append(notes, fmt.Sprintf("nothing was recorded of %s: MPI was not started there, or the host was lost", nameRanks(silent)))
	}
	if len(full) > 0 {
		notes = append(notes, fmt.Sprintf("the timeline of %s stops at the limit of %d events for a rank, and leaves out %d in all; raise --trace-limit",
			nameRanks(full), job[full[0]].Limit, dropped))
	}
	return notes
}
