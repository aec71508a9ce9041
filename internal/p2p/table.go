package p2p

import "math/bits"

// A table keeps a queue for each envelope. It is an open-addressed hash table, several times
// faster than a Go map at what matching does most: adding a key and removing it again.
//
// Neighbouring tags have neighbouring slots, which keeps a run of them in few cache lines. A key
// whose slot is taken goes on in steps of its own size, so such runs do not lengthen a search.
type table[T any] struct {
	slots []slot[T] // a power of two of them, at most half in use
	used  int
}

// A slot is in use while its queue has members.
type slot[T any] struct {
	key     Envelope
	queue   list[T]
	skipped int // by so many of the keys that are in use; a search ends at a slot that none has
}

const (
	leastSlots = 16
	keptSlots  = 1 << 14 // a larger table is dropped when it empties
)

const golden = 0x9e3779b97f4a7c15

func (env Envelope) hash() uint64 {
	return (env.Context*golden+uint64(uint32(env.Source)))*golden>>32 + uint64(uint32(env.Tag))
}

// step is odd, so that it leads through every slot.
func step(hash uint64) uint64 { return bits.RotateLeft64(hash*golden, 24) | 1 }

func (t *table[T]) at(position uint64) *slot[T] { return &t.slots[position&uint64(len(t.slots)-1)] }

// find returns key's slot, or nil.
func (t *table[T]) find(key Envelope) *slot[T] {
	hash := key.hash()
	for tries, position := len(t.slots), hash; tries > 0; tries, position = tries-1, position+step(hash) {
		if s := t.at(position); s.key == key && !s.queue.empty() {
			return s
		} else if s.skipped == 0 {
			break
		}
	}
	return nil
}

// take returns a free slot for a key that has none.
func (t *table[T]) take(key Envelope) *slot[T] {
	hash := key.hash()
	s := t.at(hash)
	for position := hash; !s.queue.empty(); s = t.at(position) {
		s.skipped++
		position += step(hash)
	}
	s.key = key
	return s
}

// queue returns a view of the members under key.
func (t *table[T]) queue(key Envelope) list[T] {
	if s := t.find(key); s != nil {
		return s.queue
	}
	return list[T]{}
}

// first returns the oldest member under key, or nil.
func (t *table[T]) first(key Envelope) *T {
	q := t.queue(key)
	return q.first()
}

// push and pop look at key's first slot themselves, and search only if another key is in the way.

func (t *table[T]) push(key Envelope, n *node[T], owner *T) {
	if 2*t.used >= len(t.slots) {
		t.grow()
	}
	s := t.at(key.hash())
	if s.skipped > 0 || !s.queue.empty() && s.key != key {
		if s = t.find(key); s == nil {
			s = t.take(key)
		}
	}
	if s.queue.empty() {
		s.key = key
		t.used++
	}
	s.queue.push(n, owner)
}

// pop removes and returns the oldest member under key, or nil. The table must not be empty.
func (t *table[T]) pop(key Envelope) *T {
	s := t.at(key.hash())
	n := s.queue.head
	if n == nil || s.key != key || t.used == 1 {
		if s = t.find(key); s == nil {
			return nil
		}
		n = s.queue.head
		t.removeFrom(s, n)
	} else if s.queue.remove(n); s.queue.empty() {
		t.used--
	}
	return n.owner
}

func (t *table[T]) remove(key Envelope, n *node[T]) { t.removeFrom(t.find(key), n) }

func (t *table[T]) removeFrom(s *slot[T], n *node[T]) {
	if s.queue.remove(n); !s.queue.empty() {
		return
	}
	hash := s.key.hash()
	for position := hash; t.at(position) != s; position += step(hash) {
		t.at(position).skipped--
	}
	if t.used--; t.used == 0 && len(t.slots) > keptSlots {
		t.slots = nil
	}
}

func (t *table[T]) grow() {
	old := t.slots
	t.slots = make([]slot[T], max(leastSlots, 2*len(old)))
	for _, s := range old {
		if !s.queue.empty() {
			t.take(s.key).queue = s.queue
		}
	}
}

// all yields every member, in no order. The table must not change meanwhile.
func (t *table[T]) all(yield func(*T) bool) {
	for i := range t.slots {
		for member := range t.slots[i].queue.all {
			if !yield(member) {
				return
			}
		}
	}
}
