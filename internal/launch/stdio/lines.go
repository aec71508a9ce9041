package stdio

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// maxFragment is the most of a line that is kept back. Kept bytes are not yet Taken, so it
// must leave their port some of its credit, in which to send the rest.
const maxFragment = control.MaxCredit / 2

// promptSilence is how long nothing must arrive before a fragment is taken for a prompt.
const promptSilence = time.Second

// Nobody is the prompter of a job that no one can answer.
const Nobody = -1

// A lineKeeper stands before the merger of a file or pipe, and keeps back each port's
// unfinished line. So no port takes the floor: none waits, and no line is broken.
//
// Two kinds of fragment go on all the same, and fare as at a terminal: one that is too long
// to keep, and the prompter's once all is silent, since its reader may be waiting to answer.
type lineKeeper struct {
	*merger
	prompter  int // a rank, or Nobody
	fragments map[control.Port][]byte
	begun     map[control.Port]bool // the merger has the start of the line, so the rest follows at once
	lastHeard time.Time
}

func newLineKeeper(m *merger, prompter int) *lineKeeper {
	return &lineKeeper{merger: m, prompter: prompter, fragments: make(map[control.Port][]byte), begun: make(map[control.Port]bool)}
}

func (k *lineKeeper) add(port control.Port, data []byte) {
	k.lastHeard = k.now()
	if len(data) == 0 {
		k.pass(port)
		k.merger.add(port, nil)
		return
	}
	lines, rest := splitLines(data)
	if len(lines) > 0 {
		if start := k.fragments[port]; start != nil {
			lines = append(start, lines...)
		}
		delete(k.fragments, port)
		delete(k.begun, port)
		k.merger.add(port, lines)
	}
	if len(rest) > 0 {
		k.fragments[port] = append(k.fragments[port], rest...)
		if k.begun[port] || len(k.fragments[port]) >= maxFragment {
			k.pass(port)
		}
	}
}

// pass gives the merger a port's fragment, if it has one.
func (k *lineKeeper) pass(port control.Port) {
	if fragment := k.fragments[port]; fragment != nil {
		delete(k.fragments, port)
		k.begun[port] = true
		k.merger.add(port, fragment)
	}
}

func (k *lineKeeper) prompterPorts() []control.Port {
	return []control.Port{{Rank: k.prompter, Stream: control.Stdout}, {Rank: k.prompter, Stream: control.Stderr}}
}

func (k *lineKeeper) deadline() time.Time {
	prompting := slices.ContainsFunc(k.prompterPorts(), func(port control.Port) bool { return k.fragments[port] != nil })
	if prompting && k.expires.IsZero() {
		return k.lastHeard.Add(promptSilence)
	}
	return k.expires
}

func (k *lineKeeper) expire(moment time.Time) {
	if moment.Sub(k.lastHeard) >= promptSilence {
		for _, port := range k.prompterPorts() {
			k.pass(port)
		}
	}
	k.merger.expire(moment)
}

func (k *lineKeeper) flush() {
	inOrder := func(a, b control.Port) int { return cmp.Or(a.Rank-b.Rank, cmp.Compare(a.Stream, b.Stream)) }
	for _, port := range slices.SortedFunc(maps.Keys(k.fragments), inOrder) {
		k.pass(port)
	}
	k.merger.flush()
}
