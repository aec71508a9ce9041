package dynamic

import (
	"errors"
	"sync"

	"github.com/highball-mpi/highball/internal/comm"
)

// A directory has the cards of the remote processes whose jobs have not ended. The transports read it from
// their own goroutines.
type directory struct {
	badge uint64 // this process's
	site  string

	lock    sync.RWMutex
	entries map[int]entry
	ids     map[uint64]int // by badge
}

type entry struct {
	comm.Card
	job comm.Job
}

func (d *directory) add(process int, e entry) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.entries == nil {
		d.entries, d.ids = map[int]entry{}, map[uint64]int{}
	}
	if d.entries[process].Network == "" { // another thread may bring an older card
		d.entries[process], d.ids[e.Badge] = e, process
	}
}

func (d *directory) remove(job comm.Job) {
	d.lock.Lock()
	defer d.lock.Unlock()
	for process := job.First; process < job.First+job.Size; process++ {
		delete(d.ids, d.entries[process].Badge)
		delete(d.entries, process)
	}
}

func (d *directory) find(process int) (entry, bool) {
	d.lock.RLock()
	defer d.lock.RUnlock()
	e, ok := d.entries[process]
	return e, ok
}

func (d *directory) GlobalID() uint64 { return d.badge }

func (d *directory) Identify(badge uint64) (process int, ok bool) {
	d.lock.RLock()
	defer d.lock.RUnlock()
	process, ok = d.ids[badge]
	return process, ok
}

// GlobalIDOf knows only those that share memory with this process.
func (d *directory) GlobalIDOf(process int) (badge uint64, ok bool) {
	e, ok := d.find(process)
	return e.Badge, ok && e.Site == d.site
}

func (d *directory) SecretOf(process int) []byte {
	e, _ := d.find(process)
	return []byte(e.Secret)
}

func (d *directory) networkOf(process int) (string, error) {
	if e, ok := d.find(process); ok {
		return e.Network, nil
	}
	return "", errors.New("its job has ended")
}
