package mixed

import (
	"time"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/shm"
	"github.com/highball-mpi/highball/internal/transport/tcp"
)

// withGuests adds to a job's transport a network for the processes of other jobs that its shared
// memory does not reach.
type withGuests struct {
	*shm.Transport
	job     transport.Transport
	jobSize int
	guests  *tcp.Transport
}

// WithGuests starts guests, which admits those that know the secret. job is host, or wraps it.
func WithGuests(host *shm.Transport, job transport.Transport, jobSize int, guests *tcp.Transport, secret []byte) transport.Transport {
	guests.Start(secret, host.EndSleep, host.WakeSelf)
	return &withGuests{host, job, jobSize, guests}
}

func (t *withGuests) Link(peer int) transport.Link {
	if peer < t.jobSize || t.Reaches(peer) {
		return t.job.Link(peer)
	}
	return t.guests.Link(peer)
}

func (t *withGuests) Poll(sink transport.Sink) bool {
	near := t.job.Poll(sink)
	return t.guests.Poll(sink.(transport.LandingSink)) || near
}

func (t *withGuests) Pause(idle time.Duration, w transport.Watch) {
	if t.guests.InUse() {
		t.GiveWay(idle)
		t.guests.Pause()
	} else {
		t.job.Pause(idle, w)
	}
}

func (t *withGuests) PrepareSleep() (transport.Ticket, bool) {
	ticket, ok := t.job.PrepareSleep()
	if ok {
		t.guests.PrepareSleep()
	}
	return ticket, ok
}
