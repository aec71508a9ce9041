package attr

import (
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/cpu"
)

// published repeats a cache's attributes, as C sees them, for readers that the collector does not know of:
// struct hb_published. It lasts as long as its cache, which the tables and attributes do not.
//
// A key has one place, and of the keys that share a place the one set last has it. So a reader that does not
// find its key must ask the cache. The lock guards writing.
type published [16]publication

// A publication is good if its stamp is the same before and after its value is read.
type publication struct {
	stamp uint64 // the key, or 0 if it is vacant; the upper half counts how often it has been vacated
	value uint64
}

func (p *published) place(key int) *publication { return &p[uint(key)%uint(len(p))] }

func (p *published) publish(a *Attribute) {
	r := p.place(a.key)
	if uint32(r.stamp) != 0 {
		r.vacate()
	}
	cpu.Release64(&r.value, uint64(a.Value(false)))
	cpu.Release64(&r.stamp, r.stamp|uint64(uint32(a.key)))
}

func (p *published) withdraw(key int) {
	if r := p.place(key); uint32(r.stamp) == uint32(key) {
		r.vacate()
	}
}

// vacate stores atomically, or the compiler could drop a store that publish overwrites.
func (r *publication) vacate() { atomic.StoreUint64(&r.stamp, (r.stamp>>32+1)<<32) }
