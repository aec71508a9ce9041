package rank

import (
	"fmt"

	"github.com/highball-mpi/highball/internal/trace"
)

// A Recording is the outcome of trace.Open. A face opens it itself, so as to time its own start.
type Recording struct {
	Recorder *trace.Recorder
	Err      error
}

// startRecording must come before the networks are opened.
func (r *Rank) startRecording(recording Recording) {
	// Without mpirun this is a rank's child, which has inherited only the variable.
	if recording.Err != nil && r.Job.UnderMpirun() {
		r.Job.Notice(fmt.Sprintf("highball: a rank can't be traced: %v", recording.Err))
	}
	r.recorder = recording.Recorder
}
