package attr

import (
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/cpu"
)

// A mirror repeats a cache's attributes, as C sees them, for readers that the collector does not know of:
// struct hb_mirror. It lasts as long as its cache, which the tables and attributes do not.
//
// A key has one place, and of the keys that share a place the one set last has it. So a reader that does not
// find its key must ask the cache. The cache's lock guards writing.
type mirror [16]reflection

// A reflection is good if its stamp is the same before and after its value is read.
type reflection struct {
	stamp uint64 // the key, or 0 if it is vacant; the upper half counts how often it has been vacated
	value uint64
}

func (m *mirror) place(key int) *reflection { return &m[uint(key)%uint(len(m))] }

func (m *mirror) show(a *Attribute) {
	r := m.place(a.key)
	if uint32(r.stamp) != 0 {
		r.vacate()
	}
	cpu.Release64(&r.value, uint64(a.Value(false)))
	cpu.Release64(&r.stamp, r.stamp|uint64(uint32(a.key)))
}

func (m *mirror) hide(key int) {
	if r := m.place(key); uint32(r.stamp) == uint32(key) {
		r.vacate()
	}
}

// vacate stores atomically, or the compiler could drop a store that show overwrites.
func (r *reflection) vacate() { atomic.StoreUint64(&r.stamp, (r.stamp>>32+1)<<32) }
