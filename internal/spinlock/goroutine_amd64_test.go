package spinlock

import "testing"

func TestGoroutinesHaveNumbersOfTheirOwn(t *testing.T) {
	own, other := goroutine(), make(chan uintptr)
	go func() { other <- goroutine() }()
	if theirs := <-other; own == 0 || theirs == own || goroutine() != own {
		t.Errorf("this goroutine was %#x and is %#x, and another is %#x", own, goroutine(), theirs)
	}
}
