package p2p

import (
	"slices"
	"time"
)

// park blocks until there is news for r, or the time is up.
func (e *Engine) park(r *Request, timeout time.Duration) {
	var bed *bed
	if last := len(e.spareBed) - 1; last >= 0 {
		bed, e.spareBed = e.spareBed[last], e.spareBed[:last]
	} else {
		bed = newBed()
	}
	e.spreadNews()
	e.parked = append(e.parked, parked{r, bed})
	e.blocked++
	e.lock.Release()
	roused := bed.rest(timeout)
	e.Lock()
	if !roused {
		if i := slices.Index(e.parked, parked{r, bed}); i >= 0 {
			e.parked = slices.Delete(e.parked, i, i+1)
			e.blocked--
		} else {
			<-bed.bell // it rang just too late
		}
	}
	e.spareBed = append(e.spareBed, bed)
}

// spreadNews wakes the blocked threads that may now have something to do.
func (e *Engine) spreadNews() {
	if !e.news {
		return
	}
	e.news = false
	if e.sleepers > 0 {
		e.transport.EndSleep()
	}
	e.parked = slices.DeleteFunc(e.parked, func(p parked) bool {
		if p.request != nil && !p.request.settled() {
			return false
		}
		e.rouse(p)
		return true
	})
}

func (e *Engine) passOnDriving() {
	if last := len(e.parked) - 1; last >= 0 && !e.driven {
		e.rouse(e.parked[last])
		e.parked = slices.Delete(e.parked, last, last+1)
	}
}

func (e *Engine) rouse(p parked) {
	e.blocked--
	p.bed.bell <- struct{}{}
}

// A bed is where a parked thread waits.
type bed struct {
	bell  chan struct{}
	alarm *time.Timer
}

func newBed() *bed { return &bed{make(chan struct{}, 1), time.NewTimer(time.Hour)} }

func (b *bed) rest(timeout time.Duration) (roused bool) {
	if timeout < 0 {
		<-b.bell
		return true
	}
	b.alarm.Reset(timeout)
	defer b.alarm.Stop()
	select {
	case <-b.bell:
		return true
	case <-b.alarm.C:
		return false
	}
}
