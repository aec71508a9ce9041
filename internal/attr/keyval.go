// Package attr is MPI's attribute caching: the values that a program hangs on a communicator,
// window or datatype, and the callbacks that copy and delete them.
//
// Any thread may call anything. Reading takes no lock, and no callback runs under one, so a
// callback may call MPI, even on the attribute that it was called for.
package attr

import "github.com/highball-mpi/highball/internal/spinlock"

// lock is for all that write, to any cache or key. A program that does so from one thread takes it with no atomic instruction.
var lock spinlock.Lock

func init() { lock.Init() }

// A Keyval is a key and its callbacks, which are given the handle of an object and a value.
// It lasts until it has been freed and no attribute has it.
type Keyval struct {
	Key     int
	Fortran bool // the language of the callbacks

	Copy   func(object, value uintptr) (copied uintptr, keep bool, err error) // nil copies nothing
	Delete func(object, value uintptr) error                                  // may be nil
	End    func()                                                             // lets Key be used again; it runs under the lock

	holders int // its attributes; one less once it is freed, so that it ends at -1
	freed   bool
}

// Free gives up the program's hold. Freeing again does nothing: delete callbacks do that to their own key.
func (k *Keyval) Free() {
	lock.Acquire()
	defer lock.Release()
	if !k.freed {
		k.freed = true
		k.release()
	}
}

// hold reports false if k has ended. It needs the lock, as release does.
func (k *Keyval) hold() bool {
	if k.holders < 0 {
		return false
	}
	k.holders++
	return true
}

func (k *Keyval) release() {
	if k.holders--; k.holders < 0 {
		k.End()
	}
}
