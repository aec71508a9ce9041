package netmod

import (
	"testing"
	"time"
)

func TestOnlyTheLaterFramesOfABurstAreHeld(t *testing.T) {
	var b Burst
	var clock time.Duration
	now := func() time.Duration { return clock }
	for i, frame := range []struct {
		after         time.Duration
		polls         uint64
		holding, held bool
	}{
		{polls: 1}, {polls: 1}, {polls: 1}, {polls: 1, held: true},
		{after: time.Second, polls: 1, holding: true, held: true},
		{after: time.Second, polls: 1}, {polls: 1}, {polls: 1}, {polls: 1, held: true},
		{polls: 2, holding: true},
	} {
		clock += frame.after
		if held := b.Add(frame.polls, frame.holding, now); held != frame.held {
			t.Errorf("frame %d: held is %v", i, held)
		}
		b.Mark(now)
	}
}
