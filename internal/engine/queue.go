package engine

import "iter"

// A queue is a list of transfers, oldest first.
type queue struct{ head, tail *Transfer }

func (q *queue) add(t *Transfer) {
	if q.head == nil {
		q.head = t
	} else {
		q.tail.next = t
	}
	q.tail = t
}

// take removes and returns the oldest transfer that matches, or nil.
func (q *queue) take(matches func(*Transfer) bool) *Transfer {
	var before *Transfer
	t := q.head
	for t != nil && !matches(t) {
		before, t = t, t.next
	}
	if t != nil {
		q.unlink(before, t)
	}
	return t
}

func (q *queue) unlink(before, t *Transfer) {
	if before == nil {
		q.head = t.next
	} else {
		before.next = t.next
	}
	if t == q.tail {
		q.tail = before
	}
	t.next = nil
}

// replace puts another transfer in the place of t.
func (q *queue) replace(before, t, other *Transfer) {
	if before == nil {
		q.head = other
	} else {
		before.next = other
	}
	if t == q.tail {
		q.tail = other
	}
	other.next, t.next = t.next, nil
}

func (q *queue) pop() *Transfer { return q.take(func(*Transfer) bool { return true }) }

func (q *queue) remove(t *Transfer) { q.take(func(other *Transfer) bool { return other == t }) }

// drain removes and yields all transfers that match. The loop must leave the
// queue alone.
func (q *queue) drain(matches func(*Transfer) bool) iter.Seq[*Transfer] {
	return func(yield func(*Transfer) bool) {
		var before, next *Transfer
		for t := q.head; t != nil; t = next {
			if next = t.next; !matches(t) {
				before = t
			} else if q.unlink(before, t); !yield(t) {
				return
			}
		}
	}
}
