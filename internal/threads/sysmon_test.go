package threads

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Only sysmon naps in nanosleep, and it keeps doing so while a goroutine runs.
func TestSysmonIsTheSecondThread(t *testing.T) {
	for start := time.Now(); time.Since(start) < time.Minute; {
		call, err := os.ReadFile(fmt.Sprint(tasks, sysmon(), "/syscall"))
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(string(call), fmt.Sprint(unix.SYS_NANOSLEEP, " ")) {
			return
		}
	}
	t.Error("the second thread never naps: this Go starts another before sysmon")
}

func TestOnlySysmonGetsALongSlice(t *testing.T) {
	CalmSysmon()
	tids, err := list(Self())
	if err != nil {
		t.Fatal(err)
	}
	for _, tid := range tids {
		attributes, err := unix.SchedGetAttr(tid, 0)
		if err != nil {
			t.Fatal(err)
		}
		if attributes.Runtime == 0 {
			t.Skip("a thread cannot choose its time slice before Linux 6.12")
		}
		if long := attributes.Runtime == uint64(sysmonSlice); long != (tid == sysmon()) && attributes.Nice >= 0 {
			t.Errorf("thread %d has a slice of %d ns, and sysmon is %d", tid, attributes.Runtime, sysmon())
		}
	}
}
