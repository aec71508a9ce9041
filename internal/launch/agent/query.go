package agent

import (
	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/threads"
)

func (a *agent) answerQuery(m control.ProcessQuery) {
	answer := control.ProcessQuery{Number: m.Number, Processes: map[int]control.Process{}}
	ownSID, _ := unix.Getsid(0)
	for pid, rank := range a.running {
		p, asked := m.Processes[rank]
		if !asked {
			continue
		}
		// The program behind a wrapper is the one that matters, but in a container its id is not ours.
		if sid, _ := unix.Getsid(p.PID); p.PID == 0 || sid != ownSID {
			p.PID = pid
		}
		p.Stopped = threads.IsStopped(p.PID)
		answer.Processes[rank] = p
	}
	a.link.Send(answer)
}
