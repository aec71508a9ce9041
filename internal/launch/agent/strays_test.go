package agent

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func TestHowLongStraysAreAwaited(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		observation
		want time.Duration
	}{
		"a daemon":                       {observation{}, lookInterval},
		"a busy daemon":                  {observation{busy: true}, lookInterval},
		"a daemon with the job's output": {observation{holdsOutput: true}, idleLimit},
		"a writer":                       {observation{holdsOutput: true, busy: true}, never},
		"a filter with input to read":    {observation{filter: true, busy: true}, never},
		"a daemon with an empty input":   {observation{filter: true}, idleLimit},
		"a monitor":                      {observation{holdsOutput: true, spoke: true}, chatterLimit},
	} {
		var w strayWait
		told := 0
		for goOn, tell := true, false; goOn && w.waited < never; {
			if goOn, tell = w.next(c.observation); tell {
				told++
			}
		}
		if w.waited != c.want || (told == 1) != (c.want > tellAfter) {
			t.Errorf("%s: waited %v and told %d times, want %v", name, w.waited, told, c.want)
		}
	}
}

func TestUnreadInputIsSeenAndLeftInPlace(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	_, _ = w.WriteString("ab")
	_ = w.Close()
	end := pipeEnd{link: fmt.Sprint("/proc/self/fd/", r.Fd())}
	for unread := 2; unread >= 0; unread-- {
		if got := holdsData(end); got != (unread > 0) {
			t.Errorf("with %d bytes unread, got %v", unread, got)
		}
		_, _ = r.Read(make([]byte, 1))
	}
}
