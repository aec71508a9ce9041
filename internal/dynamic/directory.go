package dynamic

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A job is a remote job, as this process numbers it: its rank r has the id first+r. Ids are never
// used again, so groups stay right however often two jobs connect and disconnect.
type job struct {
	name        string
	first, size int
}

func (j job) holds(process int) bool { return j.first <= process && process < j.first+j.size }

// A directory numbers the jobs that this process has met, and has the cards of their processes until
// they end. The transports read it from their own goroutines.
type directory struct {
	globalID uint64 // this process's
	site     string
	met      atomic.Bool

	lock   sync.RWMutex
	jobs   []job // in the order of their ids, so this process's own is the first
	byName map[string]job
	cards  map[int]card
	ids    map[uint64]int // by global id
}

func newDirectory(own job) *directory {
	return &directory{jobs: []job{own}, byName: map[string]job{own.name: own}, cards: map[int]card{}, ids: map[uint64]int{}}
}

// add returns the job and the id of a card's process, which may contact this one from now on.
func (d *directory) add(c card) (j job, process int) {
	d.lock.Lock()
	defer d.lock.Unlock()
	j, known := d.byName[c.Job]
	if !known {
		last := d.jobs[len(d.jobs)-1]
		j = job{c.Job, last.first + last.size, c.Size}
		d.jobs, d.byName[j.name] = append(d.jobs, j), j
		d.met.Store(true)
	}
	process = j.first + c.Rank
	if j != d.jobs[0] && d.cards[process].Network == "" { // another thread may bring an older card
		d.cards[process], d.ids[c.GlobalID] = c, process
	}
	return j, process
}

// removeCards is for a job that has ended.
func (d *directory) removeCards(j job) {
	d.lock.Lock()
	defer d.lock.Unlock()
	for process := j.first; j.holds(process); process++ {
		delete(d.ids, d.cards[process].GlobalID)
		delete(d.cards, process)
	}
}

func (d *directory) cardOf(process int) (card, bool) {
	d.lock.RLock()
	defer d.lock.RUnlock()
	c, ok := d.cards[process]
	return c, ok
}

func (d *directory) jobOf(process int) job {
	d.lock.RLock()
	defer d.lock.RUnlock()
	i, _ := slices.BinarySearchFunc(d.jobs, process, func(j job, process int) int { return j.first + j.size - 1 - process })
	return d.jobs[i]
}

// Met reports whether the process has ever met another job.
func (d *directory) Met() bool { return d.met.Load() }

// Locate returns the name of a process's job, and its rank there.
func (d *directory) Locate(process int) (job string, rank int) {
	j := d.jobOf(process)
	return j.name, process - j.first
}

// Describe names a remote process in a report.
func (d *directory) Describe(process int) string {
	text := fmt.Sprintf("rank %d of another job", process-d.jobOf(process).first)
	if c, ok := d.cardOf(process); ok {
		text += " (" + c.Title + ")"
	}
	return text
}

// JobsBehind returns the names of the remote jobs that have not ended, and that hold a process or,
// for any source, one of c's Senders. A nil c may have held any. The engine's lock is held.
func (m *Manager) JobsBehind(process int, c *comm.Comm) (names []string) {
	m.lock.RLock()
	defer m.lock.RUnlock()
	for _, j := range m.jobs[1:] {
		behind := j.holds(process) || process == p2p.AnySource && (c == nil || c.Senders().FirstWhere(j.holds) != comm.Undefined)
		if behind && m.Engine.Failure(j.first) == nil {
			names = append(names, j.name)
		}
	}
	return names
}

func (d *directory) GlobalID() uint64 { return d.globalID }

func (d *directory) Identify(globalID uint64) (process int, ok bool) {
	d.lock.RLock()
	defer d.lock.RUnlock()
	process, ok = d.ids[globalID]
	return process, ok
}

// GlobalIDOf knows only those that share memory with this process.
func (d *directory) GlobalIDOf(process int) (globalID uint64, ok bool) {
	c, ok := d.cardOf(process)
	return c.GlobalID, ok && c.Site == d.site
}

func (d *directory) SecretOf(process int) []byte {
	c, _ := d.cardOf(process)
	return []byte(c.Secret)
}

func (d *directory) networkOf(process int) (string, error) {
	if c, ok := d.cardOf(process); ok {
		return c.Network, nil
	}
	return "", errors.New("its job has ended")
}
