package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/highball-mpi/highball/internal/launch/control"
	tracereport "github.com/highball-mpi/highball/internal/trace/report"
)

// jobEvents are shared among the ranks. They make a file of some 400 MB, which a browser still opens.
const jobEvents = 2_000_000

// recording is the controller's side of --trace and --summary.
type recording struct {
	logs     []tracereport.Rank // nil if neither is wanted
	timeline *os.File
}

// prepareRecording makes the file now, so that no run is wasted on a bad name.
func (c *controller) prepareRecording() (err error) {
	if c.command.TraceFile == "" && !c.command.Summary {
		return nil
	}
	c.logs = make([]tracereport.Rank, len(c.plan.Slots))
	for rank := range c.logs {
		c.logs[rank].Host = c.hostOf(rank)
	}
	if c.command.TraceFile != "" {
		// With FILE forgotten, the program's name stands in its place.
		if info, err := os.Stat(c.command.TraceFile); err == nil && info.Mode().IsRegular() && isProgram(c.command.TraceFile) {
			return fmt.Errorf("--trace would overwrite the program %q; name a file first, as in --trace run.json", c.command.TraceFile)
		}
		if c.timeline, err = os.Create(c.command.TraceFile); err != nil {
			return fmt.Errorf("--trace: %w", err)
		}
	}
	return nil
}

// isProgram looks inside, since some file systems call every file executable.
func isProgram(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var head [4]byte
	_, _ = file.Read(head[:]) // an empty file is none
	return string(head[:]) == "\x7fELF" || string(head[:2]) == "#!"
}

func (c *controller) recordingOn(host string) control.Recording {
	r := control.Recording{On: c.logs != nil, Remote: c.tree.byName[host] != nil}
	if c.timeline != nil {
		r.Events = cmp.Or(c.command.TraceLimit, max(1, jobEvents/len(c.logs)))
	}
	return r
}

// presentRecording comes when all agents have finished, however the job ended.
func (c *controller) presentRecording() {
	if c.logs == nil {
		return
	}
	if c.timeline != nil {
		if err := errors.Join(tracereport.WriteTimeline(c.timeline, c.logs), c.timeline.Close()); err != nil {
			c.console.Say(say("--trace: " + err.Error()))
			c.record(1, "")
		}
	}
	if c.command.Summary {
		c.awaitConsole("") // so that it follows the ranks' output
		c.console.Say(tracereport.Summary(c.logs))
	}
	for _, note := range tracereport.Notes(c.logs, c.timeline != nil) {
		c.console.Say(say(note))
	}
}
