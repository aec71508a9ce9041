package rank

import (
	"runtime"
	"testing"
)

func TestALocalJobIsOversubscribedOnlyIfItLacksThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for size, want := range map[int]bool{2: false, 3: false, 4: true, 9: true} {
		ranks, err := StartLocal(size)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range ranks {
			if got := r.transport.Oversubscribed(); got != want {
				t.Errorf("%d ranks on 4 threads: oversubscribed %t, want %t", size, got, want)
			}
			r.Discard()
		}
	}
}
