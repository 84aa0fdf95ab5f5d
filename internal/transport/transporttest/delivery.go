package transporttest

import (
	"sync"
	"testing"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
)

// together runs the functions at once, and waits for them.
func together(funcs ...func()) {
	var wg sync.WaitGroup
	for _, f := range funcs {
		wg.Go(f)
	}
	wg.Wait()
}

// flow returns the two sides of a transfer of count messages of assorted sizes.
func flow(a, b *Rank, id uint64, count int) []func() {
	from, to := a.Stream(id), b.Stream(id)
	size := func(n int) int { return n * n % 3001 >> (n % 8) }
	return []func(){
		func() {
			for n := range count {
				from.Put(a.Message(n, size(n)))
			}
		},
		func() {
			for n := range count {
				to.Expect(n, size(n))
			}
		},
	}
}

func testOrder(_ *testing.T, a, b *Rank) { together(flow(a, b, 1, 1000)...) }

// testSizes has both ranks send before either receives.
func testSizes(_ *testing.T, a, b *Rank) {
	var sizes []int
	for _, limit := range []int{1, 64, a.Traits().Inline, 1 << 10, mem.PageSize, 16 << 10, 16<<10 + 144, transport.MaxMessage} {
		sizes = append(sizes, limit-1, limit, min(limit+1, transport.MaxMessage))
	}
	swap := func(r *Rank) func() {
		return func() {
			s := r.Stream(1)
			for n, size := range sizes {
				s.Put(r.Message(n, size))
				var into []byte
				if n%2 == 0 {
					into = make([]byte, size)
				}
				s.verify(s.Next(into), transport.Plain, n, size)
				s.Release()
			}
		}
	}
	together(swap(a), swap(b))
}

func testRecvRepeats(t *testing.T, a, b *Rank) {
	from, to := a.Stream(1), b.Stream(1)
	tooLong := make([]byte, 1001)
	if to.Recv(new(transport.Message), tooLong) {
		t.Fatal("received what was never sent")
	}
	from.Put(a.Message(1, 1000))
	from.Put(a.Message(2, 8))
	to.verify(to.Next(tooLong), transport.Plain, 1, 1000)
	to.Expect(1, 1000)
	to.Expect(2, 8)
	if string(tooLong) != string(make([]byte, len(tooLong))) {
		t.Error("a slice of the wrong length was written")
	}
}

func testSendBeforeOpen(_ *testing.T, a, b *Rank) {
	early := a.Stream(1 << 63)
	early.Put(a.Message(1, 8))
	early.Put(a.Message(2, 5000))
	together(flow(a, b, 2, 1)...) // by its end, the early messages have reached b
	late := b.Stream(1 << 63)
	late.Expect(1, 8)
	late.Expect(2, 5000)
}

// testQuestions answers in the room where it can, and every other time declines.
func testQuestions(t *testing.T, a, b *Rank) {
	asker, answerer := a.Stream(1), b.Stream(1)
	for n, size := range []int{0, 0, 8, 8, 5000, 5000, 300_000, 300_000} {
		question := a.Message(n, size)
		question.Role, question.Room = transport.Question, a.take(size)
		asker.Put(question)

		heard := answerer.Next(nil)
		answerer.verify(heard, transport.Question, n, size)
		answerer.Release()
		answer := b.Message(n+100, size)
		answer.Role = transport.Answer
		if room := len(heard.Room.Bytes); room != 0 && room != size {
			t.Fatalf("a room of %d bytes shows as %d", size, room)
		} else if room != 0 && n%2 == 0 {
			copy(heard.Room.Bytes, answer.Data.Bytes)
			answer.Role, answer.Data = transport.Placed, heard.Room
		}
		answerer.Put(b.Message(n+200, size)) // must keep out of the room
		answerer.Put(answer)

		plain := asker.Next(nil)
		if mem.Overlap(plain.Data.Bytes, question.Room.Bytes) || plain.Room.Bytes != nil {
			t.Fatal("a plain message has to do with a room")
		}
		asker.Expect(n+200, size)
		got := asker.Next(nil)
		asker.verify(got, answer.Role, n+100, size)
		if got.Role == transport.Placed && !mem.Same(got.Data.Bytes, question.Room.Bytes) {
			t.Fatal("a placed answer is not in its room")
		}
		asker.Release()
	}
}

// testHeapComesAndGoes sends each message from a region that is new.
func testHeapComesAndGoes(t *testing.T, a, b *Rank) {
	const size = 10_000
	from, to := a.Stream(1), b.Stream(1)
	for n := range 5 {
		buf, err := mem.Alloc(size)
		Check(t, err)
		copy(buf, payloadOf(n, size))
		from.Put(&transport.Message{Tag: tagOf(n), Data: mem.Lendable(buf)})
		to.Expect(n, size)
		from.Await("the loan", func() bool { return from.Returned(uint64(n + 1)) })
		Check(t, mem.Free(buf))
	}
}

// testHappensBefore shows the race detector a variable that only messages guard.
// It spins, since a bell would put the goroutines in order by itself.
func testHappensBefore(t *testing.T, a, b *Rank) {
	const rounds = 10
	turns := 0
	play := func(r *Rank, first int) func() {
		s, m := r.Stream(1), r.Message(0, 8)
		return func() {
			for turn := first; turn < 2*rounds; turn += 2 {
				if turn > 0 {
					s.spin(func() bool { return s.Recv(new(transport.Message), nil) })
					s.Release()
				}
				turns++
				s.spin(func() bool { return s.Send(m) })
			}
		}
	}
	if together(play(a, 0), play(b, 1)); turns != 2*rounds {
		t.Errorf("%d turns were taken, want %d", turns, 2*rounds)
	}
}
