package handles

import "github.com/highball-mpi/highball/internal/spinlock"

// A Lender keeps handles good while a callback uses them. An operation may outlive the
// program's handle on its datatype or communicator, or lose it to another thread midway.
type Lender[T comparable] struct {
	table *Table[T]
	lock  spinlock.Lock
	loans map[T]loan
}

// NewLender returns a lender of a table's handles.
func NewLender[T comparable](table *Table[T]) *Lender[T] {
	l := &Lender[T]{table: table, loans: map[T]loan{}}
	l.lock.Init()
	return l
}

type loan struct {
	handle    handle
	borrowers int
	freed     bool // the handle ends with the loan
}

// Borrow returns a handle that names value until GiveBack: h itself, unless that has been freed.
func (l *Lender[T]) Borrow(value T, h handle) handle {
	l.lock.Acquire()
	defer l.lock.Release()
	current, lent := l.loans[value]
	if !lent {
		current.handle = h
		if l.table.Find(h) != value {
			current = loan{handle: l.table.Add(value), freed: true}
		}
	}
	current.borrowers++
	l.loans[value] = current
	return current.handle
}

// GiveBack ends a Borrow.
func (l *Lender[T]) GiveBack(value T) {
	l.lock.Acquire()
	defer l.lock.Release()
	current := l.loans[value]
	if current.borrowers--; current.borrowers > 0 {
		l.loans[value] = current
		return
	}
	delete(l.loans, value)
	if current.freed {
		l.table.Remove(current.handle)
	}
}

// Remove ends a handle as soon as no callback has it.
func (l *Lender[T]) Remove(h handle) {
	l.lock.Acquire()
	if len(l.loans) == 0 || !l.endWithLoan(l.table.Find(h)) {
		l.table.Remove(h)
	}
	l.lock.Release()
}

// endWithLoan reports whether value is lent.
func (l *Lender[T]) endWithLoan(value T) bool {
	current, lent := l.loans[value]
	if lent {
		current.freed = true
		l.loans[value] = current
	}
	return lent
}
