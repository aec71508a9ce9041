package agent

import (
	"testing"
	"time"
)

func TestHowLongLeftoversAreAwaited(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		sighting
		want time.Duration
	}{
		"a daemon":                       {sighting{}, lookInterval},
		"a busy daemon":                  {sighting{busy: true}, lookInterval},
		"a daemon with the job's output": {sighting{holdsOutput: true}, idleLimit},
		"a writer":                       {sighting{holdsOutput: true, busy: true}, never},
		"a filter that sleeps":           {sighting{filter: true}, never},
	} {
		var w leftoverWait
		told := 0
		for goOn, tell := true, false; goOn && w.waited < never; {
			if goOn, tell = w.next(c.sighting); tell {
				told++
			}
		}
		if w.waited != c.want || (told == 1) != (c.want > tellAfter) {
			t.Errorf("%s: waited %v and told %d times, want %v", name, w.waited, told, c.want)
		}
	}
}
