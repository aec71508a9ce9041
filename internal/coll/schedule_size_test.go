package coll

import (
	"testing"
	"unsafe"
)

// A program may have hundreds of thousands of collectives open, each with a schedule.
func TestAScheduleIsSmall(t *testing.T) {
	if size := unsafe.Sizeof(schedule{}); size > 1536 {
		t.Errorf("a schedule takes %d bytes", size)
	}
}
