package rank

import (
	"fmt"

	"github.com/highball-mpi/highball/internal/trace"
	"github.com/highball-mpi/highball/internal/transport/mixed"
)

// A Recording is the outcome of trace.Open. A face opens it itself, so as to time its own start.
type Recording struct {
	Recorder *trace.Recorder
	Err      error
}

// startRecording must come before the network is started.
func (r *Rank) startRecording(recording Recording) {
	// Without mpirun this is a rank's child, which has inherited only the variable.
	if recording.Err != nil && r.Job.UnderMpirun() {
		r.Job.Notice(fmt.Sprintf("highball: a rank can't be traced: %v", recording.Err))
	}
	if r.recorder = recording.Recorder; r.recorder == nil {
		return
	}
	if network, ok := r.network.(mixed.Metered); ok {
		network.Meter(r.recorder.Rail)
	}
}
