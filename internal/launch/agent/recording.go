package agent

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/callsite"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/trace"
)

// recording holds the buffers in which the ranks record, and compares the host's clock with mpirun's.
type recording struct {
	link    *control.Link
	buffers *trace.Buffers
	ranks   []int                 // by buffer
	ended   map[int]time.Duration // by rank
	samples chan trace.Sample
	early   chan trace.Sample // nil on the controller's host
}

func newRecording(link *control.Link, launch control.Launch) (*recording, error) {
	buffers, err := trace.NewBuffers(len(launch.Ranks), launch.Size, launch.Recording.Events)
	if err != nil {
		return nil, err
	}
	r := &recording{link: link, buffers: buffers, ended: map[int]time.Duration{}, samples: make(chan trace.Sample, roundTrips)}
	if launch.Recording.Remote && launch.Recording.Events > 0 {
		r.early = make(chan trace.Sample, 1)
		go func() { r.early <- r.takeSample() }()
	}
	return r, nil
}

// assign returns the descriptor and the entry of the environment that give a rank the next buffer.
func (r *recording) assign(rank int) (fd uintptr, setting string, err error) {
	copied, err := unix.FcntlInt(uintptr(r.buffers.FD), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return noFile, "", err
	}
	r.ranks = append(r.ranks, rank)
	return uintptr(copied), r.buffers.Setting(traceFD, len(r.ranks)-1), nil
}

const (
	roundTrips   = 12
	clockTimeout = 2 * time.Second
)

func (r *recording) onTime(m control.Time) {
	select {
	case r.samples <- trace.NewSample(m.Asked, m.Answer, trace.Now()):
	default:
	}
}

// takeSample returns the best of several, or the zero Sample if the controller does not answer.
func (r *recording) takeSample() (best trace.Sample) {
	deadline := time.After(clockTimeout)
	for range roundTrips {
		r.link.Send(control.Time{Asked: trace.Now()})
		select {
		case sample := <-r.samples:
			if best.Trip == 0 || sample.Trip < best.Trip {
				best = sample
			}
		case <-deadline:
			return best
		}
	}
	return best
}

func (r *recording) clock() (c trace.Clock) {
	if r.early == nil {
		return c
	}
	c.Early = <-r.early
	if c.Late = r.takeSample(); c.Late.Trip == 0 {
		c.Late = c.Early
	} else if c.Early.Trip == 0 {
		c.Early = c.Late
	}
	return c
}

// handIn sends the logs, one at a time. No rank may be left to write.
func (r *recording) handIn() {
	killed, clock := trace.Now(), r.clock()
	var files callsite.Files
	defer files.Close()
	for buffer, rank := range r.ranks {
		ended, reaped := r.ended[rank]
		if !reaped {
			ended = killed
		}
		r.link.Send(control.Recorded{Rank: rank, Log: r.buffers.Read(buffer, ended, files.Describe), Clock: clock})
		r.link.Flush()
	}
}
