package shm

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/heap"
)

// Arena returns the part of this process's segment that frames do not use.
func (t *Transport) Arena() []byte { return t.own.arenaMemory() }

// Heap returns the memory that peers can map, or nil.
func (t *Transport) Heap() *heap.Heap { return t.heap }

// Oversubscribed reports whether the processes outnumber their CPUs.
func (t *Transport) Oversubscribed() bool { return t.config.Oversubscribed }

func (l *link) Arena() []byte {
	if !l.connected() {
		return nil
	}
	return l.theirs.arenaMemory()
}

func (l *link) Mapped(address uint64, length int) []byte {
	if l.connected() && l.heap.Table != nil {
		if start := l.heap.Find(address, length); start != nil {
			return unsafe.Slice((*byte)(start), length)
		}
	}
	return nil
}

// RingDoorbell reads the sleep word with no fence before it, so it may miss a peer that is just falling
// asleep. That peer finds the change when its first nap ends.
func (l *link) RingDoorbell() { l.doorbell.endSleep() }
