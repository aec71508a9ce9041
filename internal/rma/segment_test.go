package rma

import (
	"testing"

	"golang.org/x/sys/unix"
)

// Under strict overcommit a first touch could raise SIGBUS, so the pages must be had at once.
func TestPagesComeAtOnceOnlyIfEager(t *testing.T) {
	const size = 4 << 20
	for _, backNow := range []bool{false, true} {
		var (
			from   source
			s      segment
			status unix.Stat_t
		)
		l := layOut([]entry{{Shape: Shape{Size: size}, alignment: page}}, true)
		check(from.make("test", l.size, false))
		check(s.open(from.file, &l, 0, backNow))
		check(unix.Fstat(int(from.file.Fd()), &status))
		if backed := status.Blocks * 512; backNow && backed < size || !backNow && backed > 0 {
			t.Errorf("backNow is %t, and %d bytes have pages", backNow, backed)
		}
		s.unmap()
		from.close()
	}
}
