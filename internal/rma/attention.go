package rma

import "time"

// A near rank's own memory can be reached by the kernel or by records. A short copy by the kernel takes a
// microsecond or two. A record takes a fraction of that if its target is in MPI, and a millisecond if the target
// must be woken. An origin can't know which, so it bets on records with what they have saved it so far.
//
// Each record adds the system call that it has saved to a balance, and each long wait for an answer comes off
// it. While the balance is negative the kernel is used, and earns a small share of its own cost toward another try.
// So a target that computes costs its origins that share, and is left in peace.
//
// Where ranks outnumber CPUs, even a target in MPI answers only when it has had its turn. That pays only for a burst.
type attention struct {
	balance time.Duration
	betting bool // records are outstanding that the kernel could have replaced

	burst, lastBurst int    // transfers since the last flush, and before it
	flushes          uint64 // the Service's, at the latest transfer
}

const (
	kernelCopy, bytesPerKernelCopy = 1500 * time.Nanosecond, 8 << 10 // about what a short one takes, and the bytes that take as long again
	leastBurst                     = 6
	shareForTry                    = 16
	mostBalance                    = 8 * time.Millisecond

	longestWait    = time.Millisecond       // for a wake; any more is not the bet's fault
	backgroundCost = 100 * time.Microsecond // of an answer for which the target's program was interrupted

	// longestRecorded bytes are copied twice more in less time than a system call takes. An accumulate
	// needs two system calls and as many copies, so any length pays.
	longestRecorded = 16 << 10
)

func (a *attention) earn(d time.Duration) { a.balance = min(a.balance+d, mostBalance) }

// inBurst counts a transfer, and reports whether it is one of many, or likely to be.
func (a *attention) inBurst(flushes uint64) bool {
	if a.flushes != flushes {
		a.flushes, a.lastBurst, a.burst = flushes, a.burst, 0
	}
	a.burst++
	return max(a.burst, a.lastBurst) >= leastBurst
}

// prefersRecords chooses the way for a transfer to a near rank whose part is not mapped. The lock is held.
func (w *Window) prefersRecords(t *transfer, c *connection) bool {
	a, cost := &c.attention, kernelCopy+kernelCopy*time.Duration(t.size)/bytesPerKernelCopy
	if t.atomic() && t.gives() {
		cost *= 2
	}
	switch {
	case w.service.oversubscribed && !a.inBurst(w.service.flushes) || !t.atomic() && t.size > longestRecorded:
		return false
	case w.flavor == Dynamic && c.port.Mapped(uint64(t.offset+t.at.Type.TrueLowerBound()), 1) != nil:
		return false
	case a.balance < kernelCopy:
		a.earn(cost / shareForTry)
		return false
	}
	a.betting = true
	a.earn(cost)
	return true
}

// payFor takes a wait that has outlasted its spin.
func (a *attention) payFor(wait time.Duration) { a.balance -= 2*kernelCopy + min(wait, longestWait) }

// noteAnswer takes an acknowledgement, after which the connection may be idle.
func (a *attention) noteAnswer(inBackground, idle bool) {
	if a.betting && inBackground {
		a.balance -= backgroundCost
	}
	a.betting = a.betting && !idle
}

// noteRequest is for a peer that sends records itself, and so is in MPI. Without it, two ranks could each stay with
// the kernel because the other, in its own system calls, is slow to answer.
func (a *attention) noteRequest() { a.earn(kernelCopy) }
