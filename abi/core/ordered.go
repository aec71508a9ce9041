package main

import (
	"cmp"
	"slices"
)

// An orderedMap remembers the order in which its keys were added. The zero value is empty.
type orderedMap[K comparable, V any] struct {
	entries []*orderedEntry[K, V] // oldest first
	index   map[K]*orderedEntry[K, V]
	added   uint64
}

type orderedEntry[K comparable, V any] struct {
	key    K
	value  V
	serial uint64 // grows along entries, so a search finds its place
}

func (m *orderedMap[K, V]) get(key K) (value V, found bool) {
	if e := m.index[key]; e != nil {
		return e.value, true
	}
	return value, false
}

// set leaves a key that is already there in its place.
func (m *orderedMap[K, V]) set(key K, value V) {
	if e := m.index[key]; e != nil {
		e.value = value
		return
	}
	if m.index == nil {
		m.index = map[K]*orderedEntry[K, V]{}
	}
	m.added++
	e := &orderedEntry[K, V]{key, value, m.added}
	m.entries, m.index[key] = append(m.entries, e), e
}

// delete reports whether the key was there. It closes the gap from the nearer end, so that deleting
// all keys takes linear time in either order.
func (m *orderedMap[K, V]) delete(key K) bool {
	e := m.index[key]
	if e == nil {
		return false
	}
	delete(m.index, key)
	at, _ := slices.BinarySearchFunc(m.entries, e, func(a, b *orderedEntry[K, V]) int { return cmp.Compare(a.serial, b.serial) })
	if at >= len(m.entries)/2 {
		m.entries = slices.Delete(m.entries, at, at+1)
		return true
	}
	copy(m.entries[1:], m.entries[:at])
	m.entries[0] = nil
	m.entries = m.entries[1:]
	return true
}
