// Package info has MPI's info objects, and the rules by which an object takes hints from one.
package info

import (
	"cmp"
	"slices"
	"sync"
)

// An Info is a set of pairs, in the order in which their keys were first set. The zero value is
// empty. So is nil, which stands for MPI_INFO_NULL and can only be read. Any thread may use one.
type Info struct {
	ReadOnly bool // to the program: it is MPI_INFO_ENV

	mu      sync.Mutex
	pairs   []pair            // oldest first
	serials map[string]uint64 // by key; nil until there are more than a few
}

type pair struct {
	key, value string
	serial     uint64 // grows along pairs, so that a search finds a pair's place
}

// fewPairs are searched one by one.
const fewPairs = 8

// find returns the place of a key, or -1. It needs the lock.
func (i *Info) find(key string) int {
	if i.serials == nil {
		return slices.IndexFunc(i.pairs, func(p pair) bool { return p.key == key })
	}
	serial, found := i.serials[key]
	if !found {
		return -1
	}
	at, _ := slices.BinarySearchFunc(i.pairs, serial, func(p pair, serial uint64) int { return cmp.Compare(p.serial, serial) })
	return at
}

// New returns an info of keys and values, which alternate.
func New(words ...string) *Info {
	i := new(Info)
	for p := range slices.Chunk(words, 2) {
		i.Set(p[0], p[1])
	}
	return i
}

// Get returns the value of a key, and whether it has one.
func (i *Info) Get(key string) (string, bool) {
	if i != nil {
		i.mu.Lock()
		defer i.mu.Unlock()
		if at := i.find(key); at >= 0 {
			return i.pairs[at].value, true
		}
	}
	return "", false
}

// Set leaves a key that is already there in its place.
func (i *Info) Set(key, value string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if at := i.find(key); at >= 0 {
		i.pairs[at].value = value
		return
	}
	p := pair{key: key, value: value}
	if len(i.pairs) > 0 {
		p.serial = i.pairs[len(i.pairs)-1].serial + 1
	} else if i.pairs == nil {
		i.pairs = make([]pair, 0, 2)
	}
	i.pairs = append(i.pairs, p)
	if i.serials != nil {
		i.serials[key] = p.serial
	} else if len(i.pairs) > fewPairs {
		i.serials = map[string]uint64{}
		for _, p := range i.pairs {
			i.serials[p.key] = p.serial
		}
	}
}

// Delete reports whether the key was there. It closes the gap from the nearer end, so that deleting
// all keys takes linear time in either order.
func (i *Info) Delete(key string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	at := i.find(key)
	if at < 0 {
		return false
	}
	delete(i.serials, key)
	if at >= len(i.pairs)/2 {
		i.pairs = slices.Delete(i.pairs, at, at+1)
		return true
	}
	copy(i.pairs[1:], i.pairs[:at])
	i.pairs[0] = pair{}
	i.pairs = i.pairs[1:]
	return true
}

// Key returns the key at place n, or "" if there is none, and the number of keys.
func (i *Info) Key(n int) (key string, count int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if n >= 0 && n < len(i.pairs) {
		key = i.pairs[n].key
	}
	return key, len(i.pairs)
}

func (i *Info) each(visit func(key, value string)) {
	if i != nil {
		i.mu.Lock()
		defer i.mu.Unlock()
		for _, p := range i.pairs {
			visit(p.key, p.value)
		}
	}
}

// Clone returns a copy.
func (i *Info) Clone() *Info {
	clone := new(Info)
	i.each(clone.Set)
	return clone
}

// Map returns a copy of the pairs.
func (i *Info) Map() map[string]string {
	pairs := map[string]string{}
	i.each(func(key, value string) { pairs[key] = value })
	return pairs
}
