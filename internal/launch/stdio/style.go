package stdio

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// Style is what becomes of ranks' output, beyond being passed on.
type Style struct {
	Tag, Label, Timestamp bool // what each line begins with
	Merge                 bool // a rank's standard error is its standard output

	Job int // the number of a spawned job

	Directory string // for a tree of files, one for each port
	File      string // or the start of their names
	NoJobID   bool   // the tree lacks the level for the job
	NoCopy    bool   // output goes only to the files

	LineGrace time.Duration // added to the time for which output waits behind an unfinished line
}

// firstJob is the number that Open MPI gives the job that mpirun starts, in tags and file names.
const firstJob = 1

func (s Style) jobID() int { return cmp.Or(s.Job, firstJob) }

func streamName(s control.Stream) string {
	if s == control.Stderr {
		return "stderr"
	}
	return "stdout"
}

// A prefixer begins each line of one file as its style says.
type prefixer struct {
	Style
	midLine bool
	buffer  []byte
}

// apply returns data with its prefixes, good until the next call.
func (p *prefixer) apply(from control.Port, data []byte) []byte {
	if len(data) == 0 || !p.Tag && !p.Label && !p.Timestamp {
		return data
	}
	prefix := p.prefix(from)
	p.buffer = p.buffer[:0]
	for line := range bytes.Lines(data) {
		if !p.midLine {
			p.buffer = append(p.buffer, prefix...)
		}
		p.buffer, p.midLine = append(p.buffer, line...), line[len(line)-1] != '\n'
	}
	return p.buffer
}

func (s Style) prefix(from control.Port) (prefix []byte) {
	if from == own() {
		return nil
	}
	if s.Timestamp {
		prefix = time.Now().AppendFormat(prefix, time.ANSIC)
	}
	if s.Tag {
		prefix = fmt.Appendf(prefix, "[%d,%d]", s.jobID(), from.Rank)
	}
	if s.Tag || s.Timestamp {
		prefix = fmt.Appendf(prefix, "<%s>:", streamName(from.Stream))
	}
	if s.Label {
		prefix = fmt.Appendf(prefix, "[%d] ", from.Rank)
	}
	return prefix
}
