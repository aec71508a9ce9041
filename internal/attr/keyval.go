// Package attr is MPI's attribute caching: the values that a program hangs on a communicator,
// window or datatype, and the callbacks that copy and delete them.
//
// Any thread may call anything. Reading takes no lock, and no callback runs under one, so a
// callback may call MPI, even on the attribute that it was called for.
package attr

import "sync/atomic"

// A Keyval is a key and its callbacks, which are given the handle of an object and a value.
// It lasts until it has been freed and no attribute has it.
type Keyval struct {
	Key     int
	Fortran bool // the language of the callbacks

	Copy   func(object, value uintptr) (copied uintptr, keep bool, err error) // nil copies nothing
	Delete func(object, value uintptr) error                                  // may be nil
	End    func()                                                             // lets Key be used again

	holders atomic.Int32 // its attributes; one less once it is freed, so that it ends at -1
	freed   atomic.Bool
}

// Free gives up the program's hold. Freeing again does nothing: delete callbacks do that to their own key.
func (k *Keyval) Free() {
	if !k.freed.Swap(true) {
		k.release()
	}
}

// hold reports false if k has ended.
func (k *Keyval) hold() bool {
	for n := k.holders.Load(); n >= 0; n = k.holders.Load() {
		if k.holders.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

func (k *Keyval) release() {
	if k.holders.Add(-1) < 0 {
		k.End()
	}
}
