package agent

import (
	"fmt"
	"maps"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/prebuilt"
	"github.com/highball-mpi/highball/internal/threads"
)

// watchForEscapes looks at each rank until it has spoken to the launcher, and fails the job if one
// runs on another MPI instead. The kernel has no event for that. Looks grow rarer as the job ages,
// and take a twentieth of a CPU at most.
func (a *agent) watchForEscapes(silent map[int]int) {
	const soonest, latest = 2 * time.Millisecond, time.Second
	ownSID, _ := unix.Getsid(0)
	var cost time.Duration
	for began := time.Now(); len(silent) > 0; {
		time.Sleep(max(soonest, min(time.Since(began)/4, latest), 20*cost))
		used := threads.CPUTime() // on an oversubscribed host, the clock would count the ranks' time too
		maps.DeleteFunc(silent, func(pid, rank int) bool {
			sid, _ := unix.Getsid(pid)
			return sid != ownSID || a.relay.hasSpoken(control.Port{Rank: rank, Stream: control.PMI})
		})
		for pid, rank := range silent {
			if err := prebuilt.FindEscape(pid); err != nil {
				a.link.Send(control.Failed{Status: 1, Reason: fmt.Sprintf("rank %d: %v", rank, err)})
				return
			}
		}
		cost = threads.CPUTime() - used
	}
}
