// Package mixed is a process's table of transports. Shared memory comes first, and the networks are
// the rows after it. A peer is reached by the first that can reach it.
//
//	Row                   Peers                                    Present
//	shared memory         on this host, of any job                 always
//	fabric (package ofi)  of this job, once a probe has got there  with an RDMA device
//	TCP                   the rest of this job                     in a job of several hosts
//	TCP, Remote           the rest of other jobs                   once the program has met one
//
// Ranks need not agree on a row: each takes frames from all of its own, so a peer may send by any.
package mixed

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/netmod"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

// A Row is a network, and the rule for when to use it.
type Row struct {
	netmod.Network

	// Remote says that it is for the processes of other jobs, and for no others.
	Remote bool

	// Reaches, if not nil, starts to find out whether it reaches a peer. Poll reports news when that
	// is decided. The next row takes the peers that it refuses, and must have the same MaxWhole.
	Reaches func(peer int) (reaches, undecided bool)

	// Standby says that it will seldom be used. Until it is, most polls skip it and its system call.
	Standby bool
}

type row struct {
	Row
	skipped   int
	wantsPoll atomic.Bool // its watcher has seen an event
}

// A Transport sleeps and keeps time as its shared memory does, which is there even for a process
// that is alone on its host.
type Transport struct {
	*shm.Transport
	jobSize int
	rows    []*row // none in a job of one host that has met no other
}

// New returns a table with no network. Peers from jobSize on belong to other jobs.
func New(host *shm.Transport, jobSize int) *Transport {
	return &Transport{Transport: host, jobSize: jobSize}
}

// Add appends a row, and starts its network, which admits the peers that know the secret. It may be
// called while the engine runs.
func (t *Transport) Add(network Row, secret []byte) {
	r := &row{Row: network}
	r.Start(secret, func() { r.wantsPoll.Store(true); t.EndSleep() }, func() { r.wantsPoll.Store(true); t.WakeSelf() })
	t.rows = append(t.rows, r)
}

// Link returns the path to a peer.
func (t *Transport) Link(peer int) transport.Link {
	i := slices.IndexFunc(t.rows, func(r *row) bool { return r.Remote == (peer >= t.jobSize) })
	switch {
	case i < 0 || t.Reaches(peer):
		return t.Transport.Link(peer)
	case t.rows[i].Reaches == nil:
		return t.rows[i].Link(peer)
	}
	return &probingLink{networkLink: t.rows[i].Link(peer).(networkLink), peer: peer, rows: t.rows[i:]}
}

// Poll polls shared memory, and then the networks.
func (t *Transport) Poll(sink transport.Sink) bool {
	const pollsPerStandbyPoll = 64
	news := t.Transport.Poll(sink)
	for _, r := range t.rows {
		if r.Standby && !r.InUse() {
			if r.skipped++; r.skipped < pollsPerStandbyPoll && !r.wantsPoll.Load() {
				continue
			}
			r.skipped = 0
			r.wantsPoll.Store(false)
		}
		news = r.Poll(sink.(transport.LandingSink)) || news
	}
	return news
}

// ListQuiet refuses if there is a network, which only a system call can ask.
func (t *Transport) ListQuiet(q *transport.Quiet) bool {
	return len(t.rows) == 0 && t.Transport.ListQuiet(q)
}

// Spin refuses while a network is in use.
func (t *Transport) Spin(sink transport.Sink, w transport.Watch) bool {
	return !slices.ContainsFunc(t.rows, (*row).InUse) && t.Transport.Spin(sink, w)
}

// Pause does not spin while a network is in use: its poll is pause enough.
func (t *Transport) Pause(idle time.Duration, w transport.Watch) {
	if !slices.ContainsFunc(t.rows, (*row).InUse) {
		t.Transport.Pause(idle, w)
		return
	}
	t.GiveWay(idle)
	for _, r := range t.rows {
		r.Pause()
	}
}

// PrepareSleep has the networks end the sleep too.
func (t *Transport) PrepareSleep() (transport.Ticket, bool) {
	ticket, ok := t.Transport.PrepareSleep()
	if ok {
		for _, r := range t.rows {
			r.PrepareSleep()
		}
	}
	return ticket, ok
}

// Leave tells the job's own processes that this one wants nothing more. Poll until Left.
func (t *Transport) Leave() {
	t.Transport.Leave()
	for _, r := range t.rows {
		if !r.Remote {
			r.Leave()
		}
	}
}

// Left reports whether none of the job's processes can still be waiting for a frame from here.
func (t *Transport) Left() bool {
	return !slices.ContainsFunc(t.rows, func(r *row) bool { return !r.Remote && !r.Left() })
}

// Close frees everything, shared memory last: the networks' watchers ring its doorbell.
func (t *Transport) Close() (err error) {
	for _, r := range t.rows {
		err = errors.Join(err, r.Close())
	}
	return errors.Join(err, t.Transport.Close())
}
