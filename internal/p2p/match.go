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

// postedReceives holds the receives that wait for a message.
type postedReceives struct {
	table  table[Request]
	count  [patterns]int
	serial uint64
}

func (q *postedReceives) add(r *Request) {
	q.serial++
	r.order = q.serial
	q.count[r.env.pattern()]++
	q.table.push(r.env, &r.place, r)
}

func (q *postedReceives) remove(r *Request) {
	q.count[r.env.pattern()]--
	q.table.remove(r.env, &r.place)
}

// take removes and returns the oldest receive that accepts a message, or nil.
func (q *postedReceives) take(env Envelope) *Request {
	if q.count[wildSource]|q.count[wildTag]|q.count[wildSource|wildTag] == 0 {
		r := q.table.pop(env)
		if r != nil {
			q.count[exact]--
		}
		return r
	}
	var oldest *Request
	for p := range pattern(patterns) {
		if q.count[p] == 0 {
			continue
		}
		if r := q.table.first(env.widened(p)); r != nil && (oldest == nil || r.order < oldest.order) {
			oldest = r
		}
	}
	if oldest != nil {
		q.remove(oldest)
	}
	return oldest
}

// unexpectedMessages holds the messages that wait for a receive. Each is filed under its own
// envelope, and under each kind of wildcard that the program has been seen to use.
type unexpectedMessages struct {
	exact   table[Message]
	wild    table[Message]
	indexed []pattern
	byRTS   map[rtsID]*Message // nil until a send has been cancelled
	serial  uint64
}

// An rtsID is how a sender names its offer to cancel it.
type rtsID struct {
	from   *peer
	number uint64 // a peer's sendID, or the order of an offer to self
}

func (m *Message) rtsID() rtsID {
	if m.from == nil {
		return rtsID{nil, m.order}
	}
	return rtsID{m.from, uint64(m.sendID)}
}

func (q *unexpectedMessages) add(m *Message) {
	q.serial++
	m.order = q.serial
	q.exact.push(m.env, &m.place, m)
	for _, p := range q.indexed {
		q.fileUnder(p, m)
	}
	if q.byRTS != nil && m.form == withSender {
		q.byRTS[m.rtsID()] = m
	}
}

func (q *unexpectedMessages) fileUnder(p pattern, m *Message) {
	if m.wildPlaces == nil {
		m.wildPlaces = new([patterns - 1]node[Message])
	}
	q.wild.push(m.env.widened(p), &m.wildPlaces[p-1], m)
}

func (q *unexpectedMessages) remove(m *Message) {
	q.exact.remove(m.env, &m.place)
	for _, p := range q.indexed {
		q.wild.remove(m.env.widened(p), &m.wildPlaces[p-1])
	}
	// Once an offer has been drawn in, its sender may give its number to another.
	if q.byRTS != nil && q.byRTS[m.rtsID()] == m {
		delete(q.byRTS, m.rtsID())
	}
}

// findRTS returns the message of that name if its data is still with the sender, and else nil.
func (q *unexpectedMessages) findRTS(id rtsID) *Message {
	if q.byRTS == nil {
		q.byRTS = map[rtsID]*Message{}
		for m := range q.exact.all {
			if m.form == withSender {
				q.byRTS[m.rtsID()] = m
			}
		}
	}
	if m := q.byRTS[id]; m != nil && m.form == withSender {
		return m
	}
	return nil
}

// first returns the oldest message that a receive for env accepts, or nil.
func (q *unexpectedMessages) first(env Envelope) *Message {
	if q.exact.used == 0 {
		return nil
	}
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
