package engine

import "testing"

func TestDrainLooksAtEachTransferOnce(t *testing.T) {
	const n = 100
	var q queue
	for tag := range n {
		q.add(&Transfer{Order: Order{Envelope: Envelope{Tag: tag}}})
	}
	looks, drained := 0, 0
	for range q.drain(func(t *Transfer) bool { looks++; return t.Tag%2 == 1 }) {
		drained++
	}
	if looks != n || drained != n/2 || q.head.next.Tag != 2 || q.tail.Tag != n-2 {
		t.Errorf("%d looks drained %d, and left tag %d last", looks, drained, q.tail.Tag)
	}
}
