package attr

import (
	"cmp"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// An Attribute is a pointer that C has set, or an integer that Fortran has.
type Attribute struct {
	key      int
	value    uintptr
	integer  bool
	deleting bool // its callback is running; the lock guards this
	keyval   *Keyval
	serial   uint64 // orders a cache's attributes by age
}

// Value returns the value as a language sees it. C gets a pointer to Fortran's integer, which
// serves as one to an int or to an MPI_Aint, since the machine is little-endian.
func (a *Attribute) Value(fortran bool) uintptr {
	if a.integer && !fortran {
		return uintptr(unsafe.Pointer(&a.value))
	}
	return a.value
}

// A Cache holds the attributes of one object. The zero value is empty.
//
// It is a hash table with linear probing, at most half full. Readers take no lock, so attributes
// never move within a table: a deleted one leaves a tombstone, and a full table is replaced.
type Cache struct {
	published atomic.Pointer[published] // set with the first attribute; C knows that it comes first
	table     atomic.Pointer[table]
}

type table struct {
	slots  []atomic.Pointer[Attribute] // a power of two
	filled int                         // tombstones included
	serial uint64                      // of the newest attribute
}

var tombstone = &Attribute{key: -1 << 63}

// slot returns the nth place where a key may be. Keys are mostly consecutive, and unhashed would form one long run.
func (t *table) slot(key, n int) *atomic.Pointer[Attribute] {
	return &t.slots[(key*0x9e3779b1>>16+n)&(len(t.slots)-1)]
}

// find returns the attribute with the key and its slot, or nil.
func (t *table) find(key int) (*Attribute, *atomic.Pointer[Attribute]) {
	for n := 0; ; n++ {
		slot := t.slot(key, n)
		if a := slot.Load(); a == nil || a.key == key {
			return a, slot
		}
	}
}

// insert adds an attribute whose key is not there. It takes a tombstone's place if it can, or setting
// one key again and again would leave a growing run of them.
func (t *table) insert(a *Attribute) {
	for n := 0; ; n++ {
		slot := t.slot(a.key, n)
		switch slot.Load() {
		case nil:
			t.filled++
			fallthrough
		case tombstone:
			slot.Store(a)
			return
		}
	}
}

// Get returns the attribute with the key, or nil.
func (c *Cache) Get(key int) (a *Attribute) {
	if t := c.table.Load(); t != nil {
		a, _ = t.find(key)
	}
	return a
}

// Set deletes the object's attribute with k, and unless its callback objects, sets a new one.
func (c *Cache) Set(object uintptr, k *Keyval, value uintptr, fortran bool) (err error) {
	lock.Acquire()
	defer lock.Release()
	if !k.hold() {
		return mpierr.New(mpierr.Keyval, "the key is %d, which has been freed", k.Key)
	}
	if a := c.Get(k.Key); a != nil {
		err = c.remove(object, a, false)
	}
	if err != nil {
		k.release()
	} else {
		c.add(k, value, fortran)
	}
	return err
}

// add displaces whatever a callback or another thread has set meanwhile. It needs the lock, and takes over a hold on k.
func (c *Cache) add(k *Keyval, value uintptr, integer bool) {
	t := c.table.Load()
	if t == nil {
		c.published.Store(new(published))
	}
	if t == nil || 2*t.filled >= len(t.slots) {
		t = c.rebuild()
	}
	t.serial++
	a := &Attribute{key: k.Key, value: value, integer: integer, keyval: k, serial: t.serial}
	if displaced, slot := t.find(k.Key); displaced != nil {
		slot.Store(a)
		k.release()
	} else {
		t.insert(a)
	}
	c.published.Load().publish(a)
}

// rebuild replaces the table by one without tombstones, at most a quarter full. It needs the lock.
func (c *Cache) rebuild() *table {
	all := c.oldestFirst()
	t := &table{slots: make([]atomic.Pointer[Attribute], 4<<bits.Len(uint(len(all))))}
	for _, a := range all {
		t.insert(a)
		t.serial = a.serial
	}
	c.table.Store(t)
	return t
}

// oldestFirst returns the attributes. It needs the lock.
func (c *Cache) oldestFirst() (all []*Attribute) {
	if t := c.table.Load(); t != nil {
		for i := range t.slots {
			if a := t.slots[i].Load(); a != nil && a != tombstone {
				all = append(all, a)
			}
		}
	}
	slices.SortFunc(all, func(a, b *Attribute) int { return cmp.Compare(a.serial, b.serial) })
	return all
}

// Delete deletes the object's attribute with k, if there is one, unless its callback objects.
func (c *Cache) Delete(object uintptr, k *Keyval) error {
	lock.Acquire()
	defer lock.Release()
	if a := c.Get(k.Key); a != nil {
		return c.remove(object, a, false)
	}
	return nil
}

// remove does nothing if a's callback is running. With force, a goes whatever that says. It needs the lock,
// and gives that up for the callback.
func (c *Cache) remove(object uintptr, a *Attribute, force bool) (err error) {
	if a.deleting {
		return nil
	}
	k := a.keyval
	if k.Delete != nil {
		a.deleting = true
		lock.Release()
		err = k.Delete(object, a.Value(k.Fortran))
		lock.Acquire()
		a.deleting = false
	}
	if err != nil && !force {
		return err
	}
	if current, slot := c.table.Load().find(a.key); current == a {
		c.published.Load().withdraw(a.key)
		slot.Store(tombstone)
		k.release()
	}
	return nil
}

// Clear deletes the attributes, newest first, and stops at one whose callback objects.
func (c *Cache) Clear(object uintptr) error { return c.clear(object, false) }

// Discard is Clear for an object that the program will never see, so no callback can object.
func (c *Cache) Discard(object uintptr) { _ = c.clear(object, true) }

func (c *Cache) clear(object uintptr, force bool) error {
	if c.table.Load() == nil {
		return nil
	}
	lock.Acquire()
	defer lock.Release()
	for { // callbacks may set more
		all := slices.DeleteFunc(c.oldestFirst(), func(a *Attribute) bool { return a.deleting })
		if len(all) == 0 {
			return nil
		}
		for _, a := range slices.Backward(all) {
			if c.Get(a.key) != a { // a callback has deleted it
				continue
			}
			if err := c.remove(object, a, force); err != nil {
				return err
			}
		}
	}
}

// CopyTo gives a duplicate of the object those attributes whose callbacks ask for it, oldest first.
// It stops at a callback that fails.
func (c *Cache) CopyTo(duplicate *Cache, object uintptr) (err error) {
	if c.table.Load() == nil {
		return nil
	}
	lock.Acquire()
	defer lock.Release()
	originals := c.oldestFirst()
	for _, a := range originals {
		a.keyval.hold()
	}
	for _, a := range originals {
		if a.keyval.Copy != nil && err == nil {
			err = a.copyTo(duplicate, object)
		}
		a.keyval.release()
	}
	return err
}

// copyTo needs the lock, and gives that up for the callback.
func (a *Attribute) copyTo(duplicate *Cache, object uintptr) error {
	k := a.keyval
	lock.Release()
	copied, keep, err := k.Copy(object, a.Value(k.Fortran))
	if lock.Acquire(); err != nil || !keep {
		return err
	}
	k.hold()
	if copied == a.Value(k.Fortran) { // passed on as it came, it stays what it was in either language
		duplicate.add(k, a.value, a.integer)
	} else {
		duplicate.add(k, copied, k.Fortran)
	}
	return nil
}
