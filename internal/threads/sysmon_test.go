//go:build amd64 || arm64

package threads

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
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

func TestOnlyTheChosenThreadGetsSlack(t *testing.T) {
	slack := func() time.Duration {
		nanoseconds, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
		return time.Duration(nanoseconds)
	}
	resizes := make(chan os.Signal, 1)
	signal.Notify(resizes, unix.SIGWINCH)
	defer signal.Stop(resizes)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	before, tid, set, theirs := slack(), make(chan int), make(chan bool), make(chan time.Duration)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with the goroutine
		tid <- unix.Gettid()
		<-set
		theirs <- slack()
	}()
	setTimerSlack(<-tid, sysmonSlack)
	close(set)
	if got := <-theirs; got != sysmonSlack || slack() != before || len(resizes) > 0 {
		t.Errorf("the slack is %v there and %v here, and the program saw %d signals", got, slack(), len(resizes))
	}
	if err := unix.Kill(os.Getpid(), unix.SIGWINCH); err != nil {
		t.Fatal(err)
	}
	<-resizes // the program's handler is back
}
