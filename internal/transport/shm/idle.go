package shm

import (
	"runtime"
	"time"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/transport"
)

// firstNap bounds the first sleep after any activity, and so the delay of a record that came
// with no doorbell.
const firstNap = time.Millisecond

// napTicket marks a ticket for a first nap. The rest of a ticket is the doorbell's sleep word.
const napTicket = 1 << 32

// Patience is long beside the cost of waking where a process has a CPU to itself. When oversubscribed,
// a pause yields the CPU, and a few of those are cheaper than a sleep.
func (t *Transport) Patience() time.Duration {
	if t.config.Oversubscribed {
		return 200 * time.Microsecond
	}
	return 2 * time.Millisecond
}

// spins take a few microseconds.
const spins = 128

// Spin delivers a record as soon as it is seen, which spares each message a return and a poll.
func (t *Transport) Spin(sink transport.Sink, w transport.Watch) bool {
	if t.config.Oversubscribed { // every return after a switch of process is mispredicted, so this is the place to yield
		t.yieldCPU()
		return t.Poll(sink) || w.Met()
	}
	l, news := t.spin(w)
	if l != nil {
		l.drain(sink)
	}
	return news
}

// Pause spins on the rings, or gives up the CPU when oversubscribed.
func (t *Transport) Pause(idle time.Duration, w transport.Watch) {
	if t.GiveWay(idle); !t.config.Oversubscribed {
		t.spin(w)
	}
}

// spin ends early if there is news, or w is met. It returns the link that holds a record, if that is the news.
func (t *Transport) spin(w transport.Watch) (l *link, news bool) {
	for range spins {
		if w.Met() || t.doorbell.rung() {
			return nil, true
		}
		if l := t.ready(); l != nil {
			l.Seen()
			return l, true
		}
		if t.kernel != nil {
			t.kernel.Spin()
			break
		}
		t.prefetcher.Idle()
	}
	return nil, false
}

// GiveWay lets others have the CPU: when oversubscribed, and after a while in any case, since another job
// or a thread of this one may be on it.
func (t *Transport) GiveWay(idle time.Duration) {
	const selfishFor = 50 * time.Microsecond
	if t.config.Oversubscribed || idle > selfishFor {
		t.yieldCPU()
	}
}

// Yield gives up the CPU when oversubscribed, and among goroutines, which Go would let run for 10 ms.
func (t *Transport) Yield() (yielded bool) {
	if yielded = t.config.Oversubscribed || t.config.InProcess; yielded {
		t.yieldCPU()
	}
	return yielded
}

func (t *Transport) yieldCPU() {
	switch {
	case t.kernel != nil:
		t.kernel.Yield()
	case t.config.InProcess:
		if runtime.Gosched(); !t.config.Oversubscribed { // the other goroutines have threads of their own
			cpu.Yield()
		}
	default:
		if t.home.due() {
			t.home.goBack(t.Now)
		}
		cpu.Yield()
	}
}

// PrepareSleep has every peer ring the doorbell from now on.
func (t *Transport) PrepareSleep() (transport.Ticket, bool) {
	t.doorbell.preempt()
	value, already := t.doorbell.announceSleep()
	t.doorbell.preempt()
	ticket, news := transport.Ticket(value), false
	if already && t.Now() >= t.napEnds {
		for _, l := range t.met {
			news = t.sweep(l) || news
		}
	} else {
		ticket |= napTicket
	}
	if !already {
		t.napEnds = t.Now() + firstNap
		for _, l := range t.active {
			t.unwatch(l)
		}
	}
	const looks = 8 // about as long as a store takes to cross between cores
	for look := 0; look < looks && !news; look++ {
		cpu.Relax()
		news = t.ready() != nil || t.doorbell.rung()
	}
	if t.doorbell.preempt(); news && !already {
		t.doorbell.withdrawSleep(value)
	}
	return ticket, !news
}

// Sleep waits on the doorbell.
func (t *Transport) Sleep(ticket transport.Ticket, timeout time.Duration) {
	if ticket&napTicket != 0 && (timeout < 0 || timeout > firstNap) {
		timeout = firstNap
	}
	if ticket&napTicket != 0 && !t.config.InProcess && t.kernel == nil {
		futexNap(&t.doorbell.sleep, uint32(ticket), timeout)
	} else {
		t.doorbell.futexWait(&t.doorbell.sleep, uint32(ticket), timeout)
	}
}

// EndSleep ends every sleep on the doorbell.
func (t *Transport) EndSleep() { t.doorbell.endSleep() }

// AwaitWake waits until a peer, or WakeSelf, asks for asynchronous progress.
func (t *Transport) AwaitWake() bool { return t.doorbell.awaitWake() }

// WakeSelf asks for this process's own asynchronous progress. It needs no lock.
func (t *Transport) WakeSelf() { t.doorbell.wake() }
