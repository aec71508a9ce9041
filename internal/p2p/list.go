package p2p

// A node links its owner into a list, with no allocation.
type node[T any] struct {
	prev, next *node[T]
	owner      *T
}

// A list is a first-in, first-out queue from which any member can leave at once. It is a
// circle, so one pointer reaches both ends.
type list[T any] struct{ head *node[T] }

func (l *list[T]) empty() bool { return l.head == nil }

// first returns the oldest member, or nil.
func (l *list[T]) first() *T {
	if l.head == nil {
		return nil
	}
	return l.head.owner
}

func (l *list[T]) push(n *node[T], owner *T) {
	n.owner = owner
	if l.head == nil {
		n.prev, n.next, l.head = n, n, n
		return
	}
	n.prev, n.next = l.head.prev, l.head
	n.prev.next, n.next.prev = n, n
}

func (l *list[T]) remove(n *node[T]) {
	if n.next == n {
		l.head = nil
	} else {
		n.prev.next, n.next.prev = n.next, n.prev
		if l.head == n {
			l.head = n.next
		}
	}
	n.prev, n.next = nil, nil
}

// all yields the members, oldest first. The list must not change meanwhile.
func (l *list[T]) all(yield func(*T) bool) {
	for n := l.head; n != nil && yield(n.owner); {
		if n = n.next; n == l.head {
			return
		}
	}
}

// A queue is a list that members leave only from near the front, which takes half the stores.
type queue[T any] struct{ head, tail *node[T] }

func (q *queue[T]) empty() bool { return q.head == nil }

func (q *queue[T]) push(n *node[T], owner *T) {
	if q.head == nil {
		n.owner, q.head, q.tail = owner, n, n
	} else {
		n.owner, q.tail.next, q.tail = owner, n, n
	}
}

// pop removes and returns the oldest member. There must be one.
func (q *queue[T]) pop() *T {
	n := q.head
	q.head, n.next = n.next, nil
	return n.owner
}

// popAfter is pop for the member after another, or after nil.
func (q *queue[T]) popAfter(before *node[T]) *T {
	if before == nil {
		return q.pop()
	}
	n := before.next
	if before.next, n.next = n.next, nil; q.tail == n {
		q.tail = before
	}
	return n.owner
}

// all yields the members, oldest first. The queue must not change meanwhile.
func (q *queue[T]) all(yield func(*T) bool) {
	for n := q.head; n != nil && yield(n.owner); n = n.next {
	}
}
