package main

import (
	"slices"
	"sync"
	"unsafe"
)

// attributeLock guards every cache and keyval. No callback runs under it.
var attributeLock sync.Mutex

// A cache holds the attributes of one object, oldest first. Its methods are given the object's
// handle for the callbacks, and the kind of that handle.
type cache struct {
	attributes orderedMap[*keyval, *attribute]
}

// An attribute is a pointer that C has set, or an integer that Fortran has.
type attribute struct {
	*keyval
	value    address
	integer  bool
	deleting bool // its callback is running, and may ask to delete it again
}

// seenFrom returns the value in a language. C gets a pointer to Fortran's integer, which serves
// as one to an int or to an MPI_Aint, since the machine is little-endian.
func (a *attribute) seenFrom(fortran bool) address {
	if a.integer && !fortran {
		return address(unsafe.Pointer(&a.value))
	}
	return a.value
}

// find needs the lock.
func (c *cache) find(k *keyval) *attribute {
	a, _ := c.attributes.get(k)
	return a
}

func (c *cache) get(kind uint32, key int, to *address) bool {
	attributeLock.Lock()
	defer attributeLock.Unlock()
	a := c.find(findKeyval(key, kind))
	if a != nil {
		*to = a.seenFrom(a.integer && calledFromFortran())
	}
	return a != nil
}

// hold keeps a keyval alive, whatever callbacks do, until drop.
func hold(key int, kind uint32) *keyval {
	attributeLock.Lock()
	defer attributeLock.Unlock()
	k := findKeyval(key, kind)
	k.uses++
	return k
}

func (k *keyval) drop() {
	attributeLock.Lock()
	defer attributeLock.Unlock()
	k.release()
}

func (c *cache) set(kind uint32, h handle, key int, value address) error {
	a := &attribute{keyval: hold(key, kind), value: value, integer: calledFromFortran()}
	defer a.drop()
	if err := c.remove(h, a.keyval); err != nil {
		return err
	}
	c.add(a)
	return nil
}

// add displaces whatever a callback or another thread has set meanwhile.
func (c *cache) add(a *attribute) {
	attributeLock.Lock()
	defer attributeLock.Unlock()
	a.uses++
	c.unlink(c.find(a.keyval))
	c.attributes.set(a.keyval, a)
}

// unlink needs the lock.
func (c *cache) unlink(a *attribute) {
	if a != nil && c.find(a.keyval) == a {
		c.attributes.delete(a.keyval)
		a.release()
	}
}

func (c *cache) delete(kind uint32, h handle, key int) error {
	k := hold(key, kind)
	defer k.drop()
	return c.remove(h, k)
}

// remove deletes the attribute, if there is one, unless its callback objects.
func (c *cache) remove(h handle, k *keyval) (err error) {
	attributeLock.Lock()
	a := c.find(k)
	if a == nil || a.deleting {
		attributeLock.Unlock()
		return nil
	}
	a.deleting = true
	attributeLock.Unlock()

	if k.delete.function != 0 {
		code := k.delete.deleteAttribute(k.owner, h, k.key, k.state, a.seenFrom(k.delete.fortran))
		err = callbackError("an attribute's delete function", code)
	}

	attributeLock.Lock()
	defer attributeLock.Unlock()
	if a.deleting = false; err == nil {
		c.unlink(a)
	}
	return err
}

// clear deletes the attributes, newest first, and stops at one whose callback objects.
func (c *cache) clear(h handle) error {
	for k := c.newest(); k != nil; k = c.newest() {
		if err := c.remove(h, k); err != nil {
			return err
		}
	}
	return nil
}

func (c *cache) newest() *keyval {
	attributeLock.Lock()
	defer attributeLock.Unlock()
	for _, e := range slices.Backward(c.attributes.entries) {
		if !e.value.deleting {
			return e.key
		}
	}
	return nil
}

// discard clears the cache of an object that the program will never see, whatever callbacks say.
func (c *cache) discard(h handle) {
	for c.clear(h) != nil {
		attributeLock.Lock()
		if last := len(c.attributes.entries) - 1; last >= 0 {
			c.unlink(c.attributes.entries[last].value)
		}
		attributeLock.Unlock()
	}
}

// copyTo gives a duplicate those attributes whose callbacks ask for it.
func (c *cache) copyTo(duplicate *cache, h handle) (err error) {
	attributeLock.Lock()
	originals := make([]*attribute, len(c.attributes.entries))
	for i, e := range c.attributes.entries {
		originals[i] = e.value
		e.value.uses++
	}
	attributeLock.Unlock()

	for _, a := range originals {
		copied, keep := &attribute{keyval: a.keyval, value: a.value, integer: a.integer}, a.copy.function == MPI_COMM_DUP_FN
		if a.copy.function >= lowestAddress && err == nil {
			var code int
			copied.value, keep, code = a.copy.copyAttribute(a.owner, h, a.key, a.state, a.seenFrom(a.copy.fortran))
			err = callbackError("an attribute's copy function", code)
			// A value that is passed on as it came stays what it was, in either language.
			if copied.value == a.seenFrom(a.copy.fortran) {
				copied.value = a.value
			} else {
				copied.integer = a.copy.fortran
			}
		}
		if keep && err == nil {
			duplicate.add(copied)
		}
		a.drop()
	}
	return err
}
