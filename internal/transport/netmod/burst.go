package netmod

import "time"

// A Burst counts the frames that a link takes in quick succession, with no poll between. A lone
// frame goes at once. After the first few of a burst, frames are better held, to leave together.
type Burst struct {
	frames int
	poll   uint64
	at     time.Duration
}

const (
	burstGap     = 5 * time.Microsecond
	framesAtOnce = 3
)

// Add counts a frame, given the number of polls so far, and reports whether to hold it. A link that
// is holding frames already may say so: the burst then goes on with no look at the clock.
func (b *Burst) Add(polls uint64, holding bool, now func() time.Duration) (hold bool) {
	if b.frames++; polls != b.poll || b.frames > 2 && !holding && now()-b.at > burstGap {
		b.frames, b.poll = 1, polls
	}
	return b.frames > framesAtOnce
}

// Frames returns how many the latest burst has had.
func (b *Burst) Frames() int { return b.frames }

// Mark notes when the link was done with a frame. A lone frame is spared the clock.
func (b *Burst) Mark(now func() time.Duration) {
	if b.frames > 1 {
		b.at = now()
	}
}

// HoldsNext reports whether another frame would be held, if it came now.
func (b *Burst) HoldsNext(polls uint64) bool { return b.frames >= framesAtOnce && b.poll == polls }
