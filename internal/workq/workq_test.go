package workq

import (
	"runtime"
	"sync"
	"testing"
)

// The ring is small, and the counters pass 2³².
func TestProducersLoseNothingAndKeepTheirOrder(t *testing.T) {
	const producers, rounds, start = 16, 600, 1<<32 - 5000
	type entry struct{ producer, number, left int }
	q := New[entry](8, start)
	var group sync.WaitGroup
	defer group.Wait()
	for producer := range producers {
		group.Go(func() {
			for number := 0; number < 2*rounds; {
				n := min(1+number%3, 2*rounds-number)
				first, ok := q.Reserve(n)
				if !ok {
					runtime.Gosched()
					continue
				}
				for i := range n {
					*q.At(first + uint64(i)) = entry{producer, number, n - 1 - i}
					number++
				}
				q.Publish(first, n)
			}
		})
	}

	var next [producers]int
	for left := 0; q.Completed() < start+2*producers*rounds; {
		e := q.Next()
		if e == nil {
			if left > 0 {
				t.Errorf("%d entries of a reservation were not ready with its first", left)
			}
			q.Complete(q.Posted())
			runtime.Gosched()
			continue
		}
		if e.number != next[e.producer] {
			t.Errorf("producer %d: got entry %d, want %d", e.producer, e.number, next[e.producer])
		}
		next[e.producer], left = e.number+1, e.left
		q.Post()
		if q.Completed() > q.posted || q.posted > q.ready || q.ready > q.Reserved() {
			t.Errorf("the counters are out of order at %d", q.posted)
		}
	}
}

func TestFullQueueRefusesUntilCompleted(t *testing.T) {
	q := New[int](4, 0)
	first, _ := q.Reserve(4)
	q.Publish(first, 4)
	q.Next()
	q.Post()
	if _, ok := q.Reserve(1); ok {
		t.Error("an entry that is only posted was reused")
	}
	q.Complete(1)
	if _, ok := q.Reserve(2); ok {
		t.Error("two entries were reserved where one is free")
	}
	if position, ok := q.Reserve(1); !ok || position != 4 {
		t.Errorf("got %d, %t; want 4", position, ok)
	}
}
