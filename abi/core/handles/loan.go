package handles

import "sync"

// A Lender keeps handles good while a callback uses them. An operation may outlive the
// program's handle on its datatype or communicator, or lose it to another thread midway.
type Lender[T comparable] struct {
	Table *Table[T]
	mu    sync.Mutex
	loans map[T]loan
}

type loan struct {
	handle    handle
	borrowers int
	freed     bool // the handle ends with the loan
}

// Borrow returns a handle that names value until GiveBack: h itself, unless that has been freed.
func (l *Lender[T]) Borrow(value T, h handle) handle {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loans == nil {
		l.loans = map[T]loan{}
	}
	current, lent := l.loans[value]
	if !lent {
		current.handle = h
		if l.Table.Find(h) != value {
			current = loan{handle: l.Table.Add(value), freed: true}
		}
	}
	current.borrowers++
	l.loans[value] = current
	return current.handle
}

// GiveBack ends a Borrow.
func (l *Lender[T]) GiveBack(value T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	current := l.loans[value]
	if current.borrowers--; current.borrowers > 0 {
		l.loans[value] = current
		return
	}
	delete(l.loans, value)
	if current.freed {
		l.Table.Remove(current.handle)
	}
}

// Remove ends a handle as soon as no callback has it.
func (l *Lender[T]) Remove(h handle) {
	value := l.Table.Find(h)
	l.mu.Lock()
	defer l.mu.Unlock()
	if current, lent := l.loans[value]; lent {
		current.freed = true
		l.loans[value] = current
	} else {
		l.Table.Remove(h)
	}
}
