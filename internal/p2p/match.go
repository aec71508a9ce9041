package p2p

import (
	"cmp"
	"slices"
)

// Matching takes constant time, wildcards or not. An envelope with wildcards is just another
// key, so a message has four keys that a receive could be under, and serial numbers settle
// which of their first receives is the oldest.

// A pattern says which fields of an envelope are wildcards.
type pattern uint8

const (
	wildSource pattern = 1 << iota
	wildTag
	patterns = 4
	exact    = pattern(0)
)

func (env Envelope) pattern() (p pattern) {
	if env.Source == AnySource {
		p |= wildSource
	}
	if env.Tag == AnyTag {
		p |= wildTag
	}
	return p
}

func (env Envelope) widened(p pattern) Envelope {
	if p&wildSource != 0 {
		env.Source = AnySource
	}
	if p&wildTag != 0 {
		env.Tag = AnyTag
	}
	return env
}

// accepts reports whether a receive for env matches a message.
func (env Envelope) accepts(message Envelope) bool {
	return env.Context == message.Context && (env.Source == message.Source || env.Source == AnySource) && (env.Tag == message.Tag || env.Tag == AnyTag)
}

// postedReceives holds the receives that wait for a message. Most messages match the oldest, so
// a receive waits in a plain queue, and is hashed only when a message has to pass it, and several more.
type postedReceives struct {
	queue  queue[Request]
	passed table[Request] // all older than those in the queue
	wild   pattern        // the wildcards of all that were passed since the table was last empty
	serial uint64         // the order of the last one passed
}

func (q *postedReceives) empty() bool { return q.queue.empty() && q.passed.used == 0 }

func (q *postedReceives) add(r *Request) { q.queue.push(&r.node, r) }

func (q *postedReceives) remove(r *Request) {
	if q.queue.head == &r.node {
		q.queue.pop()
		return
	}
	for r.node.prev == nil { // it is in the queue
		q.pass(q.queue.pop())
	}
	q.passed.remove(r.env, &r.node)
}

func (q *postedReceives) pass(r *Request) {
	if q.passed.used == 0 {
		q.wild = exact
	}
	q.wild |= r.env.pattern()
	q.serial++
	r.order = q.serial
	q.passed.push(r.env, &r.node, r)
}

// match removes and returns the oldest receive that accepts a message, or nil.
func (q *postedReceives) match(env Envelope) *Request {
	switch first := q.queue.head; {
	case q.passed.used != 0:
	case first == nil:
		return nil
	case first.owner.env.accepts(env):
		return q.queue.pop()
	}
	return q.search(env)
}

func (q *postedReceives) search(env Envelope) (r *Request) {
	switch {
	case q.passed.used == 0:
		r = q.matchNear(env)
	case q.wild == exact:
		r = q.passed.pop(env)
	default:
		r = q.matchPassed(env)
	}
	for r == nil && !q.queue.empty() {
		if r = q.queue.pop(); !r.env.accepts(env) {
			q.pass(r)
			r = nil
		}
	}
	return r
}

// A look at a few receives or messages is quicker than hashing them.
const few = 8

// matchNear looks among the first few in the queue.
func (q *postedReceives) matchNear(env Envelope) *Request {
	var before *node[Request]
	for n, i := q.queue.head, 0; n != nil && i < few; before, n, i = n, n.next, i+1 {
		if n.owner.env.accepts(env) {
			return q.queue.popAfter(before)
		}
	}
	return nil
}

// matchPassed tries each key that a message could be under.
func (q *postedReceives) matchPassed(env Envelope) (oldest *Request) {
	for p := range pattern(patterns) {
		if p&^q.wild != 0 {
			continue
		}
		if r := q.passed.first(env.widened(p)); r != nil && (oldest == nil || r.order < oldest.order) {
			oldest = r
		}
	}
	if oldest != nil {
		q.remove(oldest)
	}
	return oldest
}

// all yields every receive. They must not change meanwhile.
func (q *postedReceives) all(yield func(*Request) bool) {
	for r := range q.passed.all {
		if !yield(r) {
			return
		}
	}
	q.queue.all(yield)
}

// unexpectedMessages holds the messages that wait for a receive. As with the receives, one is hashed only
// when a search has to pass it: under its own envelope, and under each kind of wildcard that has had to search.
type unexpectedMessages struct {
	count   int
	fresh   list[Message] // all newer than those in the tables
	exact   table[Message]
	wild    table[Message]
	indexed []pattern
	byRTS   map[rtsID]*Message // nil until a send has been cancelled
	serial  uint64
}

// An rtsID is how a sender names its RTS to cancel it.
type rtsID struct {
	from   *peer
	number uint64 // a peer's sendID, or the order of a message to self
}

func (m *Message) rtsID() rtsID {
	if m.from == nil {
		return rtsID{nil, m.order}
	}
	return rtsID{m.from, uint64(m.sendID)}
}

func (q *unexpectedMessages) add(m *Message) {
	q.count++
	q.serial++
	m.order, m.fresh = q.serial, true
	q.fresh.push(&m.node, m)
	if q.byRTS != nil && m.hasOpenSend() {
		q.byRTS[m.rtsID()] = m
	}
}

// pass hashes the oldest of the fresh messages.
func (q *unexpectedMessages) pass(m *Message) {
	q.fresh.remove(&m.node)
	m.fresh = false
	q.exact.push(m.env, &m.node, m)
	for _, p := range q.indexed {
		q.fileUnder(p, m)
	}
}

// hashed passes every message, and returns the table of their own envelopes.
func (q *unexpectedMessages) hashed() *table[Message] {
	for !q.fresh.empty() {
		q.pass(q.fresh.first())
	}
	return &q.exact
}

// all yields every message. They must not change meanwhile.
func (q *unexpectedMessages) all(yield func(*Message) bool) { q.hashed().all(yield) }

func (q *unexpectedMessages) fileUnder(p pattern, m *Message) {
	if m.wildNodes == nil {
		m.wildNodes = new([patterns - 1]node[Message])
	}
	q.wild.push(m.env.widened(p), &m.wildNodes[p-1], m)
}

func (q *unexpectedMessages) remove(m *Message) {
	if q.count--; m.fresh {
		q.fresh.remove(&m.node)
	} else {
		q.exact.remove(m.env, &m.node)
		for _, p := range q.indexed {
			q.wild.remove(m.env.widened(p), &m.wildNodes[p-1])
		}
	}
	// Once its data has been buffered, the sender of an RTS may give its number to another.
	if q.byRTS != nil && q.byRTS[m.rtsID()] == m {
		delete(q.byRTS, m.rtsID())
	}
}

// findRTS returns the message of that name if its send is still open, and else nil.
func (q *unexpectedMessages) findRTS(id rtsID) *Message {
	if q.byRTS == nil {
		q.byRTS = map[rtsID]*Message{}
		for m := range q.all {
			if m.hasOpenSend() {
				q.byRTS[m.rtsID()] = m
			}
		}
	}
	if m := q.byRTS[id]; m != nil && m.hasOpenSend() {
		return m
	}
	return nil
}

// first returns the oldest message that a receive for env accepts, or nil.
func (q *unexpectedMessages) first(env Envelope) *Message {
	if q.count == 0 {
		return nil
	}
	return q.search(env)
}

func (q *unexpectedMessages) search(env Envelope) (m *Message) {
	if q.exact.used > 0 {
		if m = q.searchPassed(env); m != nil {
			return m
		}
	}
	if m, all := q.searchNear(env); m != nil || all {
		return m
	}
	for m = q.fresh.first(); m != nil && !env.accepts(m.env); m = q.fresh.first() {
		q.pass(m)
	}
	return m
}

// searchNear looks among the first few of the fresh messages, and reports whether those were all.
func (q *unexpectedMessages) searchNear(env Envelope) (m *Message, all bool) {
	n := q.fresh.head
	for i := 0; n != nil && i < few; i++ {
		if env.accepts(n.owner.env) {
			return n.owner, false
		}
		if n = n.next; n == q.fresh.head {
			return nil, true
		}
	}
	return nil, n == nil
}

func (q *unexpectedMessages) searchPassed(env Envelope) *Message {
	p := env.pattern()
	if p == exact {
		return q.exact.first(env)
	}
	if !slices.Contains(q.indexed, p) {
		q.index(p)
	}
	return q.wild.first(env)
}

func (q *unexpectedMessages) index(p pattern) {
	q.indexed = append(q.indexed, p)
	byAge := func(a, b *Message) int { return cmp.Compare(a.order, b.order) }
	for _, m := range slices.SortedFunc(q.exact.all, byAge) {
		q.fileUnder(p, m)
	}
}
