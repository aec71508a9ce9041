package snapshot_test

import (
	"strings"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// lose returns a request that nothing will ever complete, as a fault in the library would leave it.
func lose(r *rank) comm.Request {
	r.engine.Lock()
	defer r.engine.Unlock()
	request, _ := r.World().BeginRequest()
	return request
}

func (j *job) blamesUs(t *testing.T, saying string) {
	t.Helper()
	if text := j.findings[0].Text(false); !strings.Contains(text, saying) || !strings.Contains(text, "fault in Highball") {
		t.Errorf("no %q, or no word of whose fault it is:\n%s", saying, text)
	}
}

func TestALostRequestIsReportedAsOurFault(t *testing.T) {
	for name, wait := range map[string]func(*rank){
		"alone": func(r *rank) { _ = comm.WaitAll([]comm.Request{lose(r)}, nil) },
		"or a receive": func(r *rank) {
			other, _ := r.World().Irecv(datatype.Bytes(nil), 1, 0)
			_, _, _ = comm.WaitAny([]comm.Request{other, lose(r)})
		},
		"beside a collective": func(r *rank) {
			_, _ = r.World().Icollective(&coll.Call{Kind: coll.Barrier})
			_ = comm.WaitAll([]comm.Request{lose(r)}, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 4, func(t *testing.T, seed uint64) {
				j := newJob(seed, 2)
				j.threads, j.setup.UnexpectedLimit = seed == 0, 1<<20
				j.run(func(r *rank) {
					if r.ID() == 0 {
						wait(r)
					}
				})
				if j.threads {
					j.expect(t, false, diagnose.NoProgress)
				} else {
					j.expect(t, false, diagnose.Deadlock)
				}
				j.blamesUs(t, "lost track of what rank 0 waits for in MPI_Call")
			})
		})
	}
}

func TestPollingForALostRequestIsReported(t *testing.T) {
	j := newJob(1, 1)
	j.run(func(r *rank) {
		for request := lose(r); len(j.findings) == 0; r.cpu = 0 {
			_, _, _ = request.Test()
			r.compute(10 * time.Millisecond)
		}
	})
	j.expect(t, true, diagnose.NoProgress)
	j.blamesUs(t, "lost track")
}

func TestTheProgramsOwnRequestIsNeverLost(t *testing.T) {
	j := newJob(1, 1)
	j.run(func(r *rank) {
		request := r.StartGeneralized(nil)
		_, _ = request.Wait()
	})
	j.expect(t, false)
}

func TestAnAnswerThatNeverComesIsReported(t *testing.T) {
	j := newJob(1, 2)
	j.run(func(r *rank) {
		if r.ID() == 1 {
			receiveFrom(r, 0)
			return
		}
		r.engine.Lock()
		_ = r.engine.WaitOnLink(1, func() bool { return false })
	})
	j.expect(t, false, diagnose.NoProgress)
	j.blamesUs(t, "lost track of what rank 0 waits for")
}

func TestASlowTransferIsNoStall(t *testing.T) {
	j := newJob(1, 2)
	j.setup.Config = sim.Config{Processes: 3, MaxWhole: 4096, Latency: 20 * time.Millisecond, QuietLimit: time.Minute} // 10 s in all
	j.run(func(r *rank) {
		if long := datatype.Bytes(make([]byte, 1<<20)); r.ID() == 0 {
			_ = r.World().Send(long, 1, 0, comm.Standard)
		} else {
			_, _ = r.World().Recv(long, 0, 0)
		}
	})
	j.expect(t, true)
}

// Only the first of two flushes has messages of its own.
func TestASecondFlushWaitsForWhatTheFirstDoes(t *testing.T) {
	j := newJob(1, 2)
	j.run(func(r *rank) {
		if buffer := r.SendBuffer(); r.ID() == 0 {
			_ = buffer.Attach(comm.Attachment{Automatic: true})
			_ = r.World().Send(datatype.Bytes(make([]byte, 1<<17)), 1, 0, comm.Buffered)
			buffer.Iflush()
			buffer.Flush()
		}
	})
	if j.expect(t, false, diagnose.Deadlock); strings.Contains(j.findings[0].Text(false), "Highball") {
		t.Error(j.findings[0].Text(false))
	}
}
