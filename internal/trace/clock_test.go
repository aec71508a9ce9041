package trace

import (
	"testing"
	"time"
)

func TestAClockAllowsForDrift(t *testing.T) {
	mpiruns := func(local time.Duration) time.Duration { return local + time.Hour + local/10_000 }
	fixAt := func(local time.Duration) Sample {
		return NewSample(local-40*time.Microsecond, mpiruns(local), local+60*time.Microsecond)
	}
	clock := Clock{fixAt(time.Second), fixAt(time.Hour)}
	for _, local := range []time.Duration{0, 20 * time.Minute, time.Hour} {
		if wrong := clock.Convert(local) - mpiruns(local); wrong.Abs() > 50*time.Microsecond {
			t.Errorf("at %v it is wrong by %v", local, wrong)
		}
	}
}
