package transport

import "sync/atomic"

// A Quiet lists words of shared memory, of which one changes before any frame can be polled. It is read
// with no lock, by the C fronts too: struct hb_quiet.
type Quiet struct {
	Version uint64 // changes whenever a question may have got another answer
	Left    int    // polls that may go by the list
	count   int
	Open    bool // nothing has happened since the list was made
	words   [mostQuietWords]struct {
		word  *uint64
		value uint64
	}
}

const mostQuietWords = 24

// A QuietLister is a transport that can fill in a Quiet.
type QuietLister interface {
	// ListQuiet follows a Poll with no news. It fails if there is news by now, or some could come unseen.
	ListQuiet(q *Quiet) bool
}

// Reset empties the list.
func (q *Quiet) Reset() { q.count = 0 }

// Add lists a word with the value that it has had, and reports whether there was room.
func (q *Quiet) Add(word *uint64, value uint64) bool {
	if q.count == len(q.words) {
		return false
	}
	q.words[q.count].word, q.words[q.count].value = word, value
	q.count++
	return true
}

// Spare reports whether a poll can be spared, and counts it. It may race with the filling of the list,
// since every word that was ever listed stays mapped.
//
//go:norace
func (q *Quiet) Spare() bool {
	if !q.Open || q.Left <= 0 {
		return false
	}
	for i := range q.words[:q.count] {
		if w := &q.words[i]; w.word == nil || atomic.LoadUint64(w.word) != w.value {
			return false
		}
	}
	q.Left--
	return true
}
