package rma

import (
	"testing"
	"time"
)

// bet makes short transfers to a target that takes so long to answer a record, and counts the records.
func bet(c *connection, transfers int, wait time.Duration) (records int) {
	w := &Window{service: &Service{}}
	for range transfers {
		if w.prefersRecords(&transfer{size: 8}, c) {
			if records++; wait > 0 {
				c.attention.payFor(wait)
			}
			c.attention.noteAnswer(wait > 0, true)
		}
	}
	return records
}

func TestRecordsFollowTheTargetsAttention(t *testing.T) {
	const transfers = 200_000
	c := &connection{}
	if records := bet(c, transfers, 0); records < transfers*99/100 {
		t.Errorf("a target that is in MPI got only %d records", records)
	}
	if lost := time.Duration(bet(c, transfers, time.Millisecond)) * time.Millisecond; lost > transfers*kernelCopy/8 {
		t.Errorf("a target that computes cost %v, beside %v of copies", lost, transfers*kernelCopy)
	}
	if records := bet(c, transfers, 0); records < transfers*9/10 {
		t.Errorf("a target that came back got only %d records", records)
	}
}

func TestOnlyBurstsAreRecordedWhenOversubscribed(t *testing.T) {
	w, c := &Window{service: &Service{oversubscribed: true}}, &connection{attention: attention{balance: mostBalance}}
	for _, epoch := range []struct{ transfers, records int }{{2, 0}, {leastBurst + 3, 4}, {2, 2}, {2, 0}} {
		records := 0
		for range epoch.transfers {
			records += int(bit(w.prefersRecords(&transfer{size: 8}, c)))
		}
		if w.service.flushAll(atTarget); records != epoch.records {
			t.Errorf("%d of %d transfers went as records, not %d", records, epoch.transfers, epoch.records)
		}
	}
}
