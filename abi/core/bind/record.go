package bind

import (
	"sync"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/callsite"
	"github.com/highball-mpi/highball/internal/rank"
	"github.com/highball-mpi/highball/internal/threads"
	"github.com/highball-mpi/highball/internal/trace"
)

// recorder is nil unless mpirun wants a trace or a summary. It is set before running first is.
var recorder *trace.Recorder

// siteNumbers has the recorder's number for each Call.
var siteNumbers sync.Map

// openRecording begins the call that joins the job.
func openRecording(environ []string) (recording rank.Recording, span trace.Span) {
	if recorder == nil {
		var opened *trace.Recorder
		if opened, recording.Err = trace.Open(environ, trace.ByThread); opened == nil {
			return recording, span
		}
		recorder = opened
		recordCalls()
	}
	recording.Recorder = recorder
	return recording, recorder.Begin(siteNumber(CurrentCall()), trace.Plain())
}

// recordCalls wraps the entries, so that a job without a recorder pays nothing for it.
func recordCalls() {
	for i, entry := range Core.Entries {
		called := &functions[i]
		if called.Details == nil {
			continue
		}
		Core.Entries[i] = func(f *crossing.Frame) error {
			var d trace.Details
			if running.Load() && arg.Try(func() { d.Peer, d.Tag, d.Bytes = called.Details(f) }) == nil {
				defer recorder.Begin(siteNumber(callIn(f)), d).End()
			}
			return entry(f)
		}
	}
}

func NoDetails(*crossing.Frame) (peer, tag, bytes int) { return trace.None, trace.None, trace.None }

// siteNumber leaves the reading of debug information to the agent, after the job.
func siteNumber(call Call) uint16 {
	number, known := siteNumbers.Load(call)
	if !known {
		path, offset, _ := callsite.Locate(threads.Self(), call.Caller)
		number = recorder.Site(call.name, path, offset)
		siteNumbers.Store(call, number)
	}
	return number.(uint16)
}

// BytesIn returns the size of the first of the buffers that counts on this rank.
func BytesIn(buffers ...data) int {
	for _, b := range buffers {
		if b.Type != nil {
			return b.Size()
		}
	}
	return trace.None
}
