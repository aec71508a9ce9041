package agent

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/callsite"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/trace"
)

// recording holds the books in which the ranks record, and compares the host's clock with mpirun's.
type recording struct {
	link  *control.Link
	shelf *trace.Shelf
	ranks []int                 // by book
	ended map[int]time.Duration // by rank
	fixes chan trace.Fix
	early chan trace.Fix // nil on the controller's host
}

func newRecording(link *control.Link, launch control.Launch) (*recording, error) {
	shelf, err := trace.NewShelf(len(launch.Ranks), launch.Size, launch.Recording.Events)
	if err != nil {
		return nil, err
	}
	r := &recording{link: link, shelf: shelf, ended: map[int]time.Duration{}, fixes: make(chan trace.Fix, roundTrips)}
	if launch.Recording.Remote && launch.Recording.Events > 0 {
		r.early = make(chan trace.Fix, 1)
		go func() { r.early <- r.takeFix() }()
	}
	return r, nil
}

// assign returns the descriptor and the entry of the environment that give a rank the next book.
func (r *recording) assign(rank int) (fd uintptr, setting string, err error) {
	copied, err := unix.FcntlInt(uintptr(r.shelf.FD), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return noFile, "", err
	}
	r.ranks = append(r.ranks, rank)
	return uintptr(copied), r.shelf.Setting(shelfFD, len(r.ranks)-1), nil
}

const (
	roundTrips   = 12
	clockTimeout = 2 * time.Second
)

func (r *recording) onTime(m control.Time) {
	select {
	case r.fixes <- trace.NewFix(m.Asked, m.Answer, trace.Now()):
	default:
	}
}

// takeFix returns the best of several, or the zero Fix if the controller does not answer.
func (r *recording) takeFix() (best trace.Fix) {
	deadline := time.After(clockTimeout)
	for range roundTrips {
		r.link.Send(control.Time{Asked: trace.Now()})
		select {
		case fix := <-r.fixes:
			if best.Trip == 0 || fix.Trip < best.Trip {
				best = fix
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
	if c.Late = r.takeFix(); c.Late.Trip == 0 {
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
	for book, rank := range r.ranks {
		ended, reaped := r.ended[rank]
		if !reaped {
			ended = killed
		}
		r.link.Send(control.Recorded{Rank: rank, Log: r.shelf.Read(book, ended, files.Describe), Clock: clock})
		r.link.Flush()
	}
}
