package transporttest

import (
	"errors"
	"slices"
	"testing"

	"github.com/goccl/goccl/internal/transport"
)

func (s *Stream) expectShut() {
	s.t.Helper()
	if err := s.End(); !errors.Is(err, transport.ErrShut) {
		s.t.Fatalf("the stream ended with %v, want ErrShut", err)
	}
}

func testShut(t *testing.T, a, b *Rank) {
	from, to := a.Stream(1), b.Stream(1)
	to.Put(b.Message(0, 5000)) // is never received
	from.Put(a.Message(1, 8))
	from.Put(a.Message(2, 5000))
	a.Shut(1)
	a.Shut(1)
	to.expectShut()
	to.Expect(1, 8)
	to.Expect(2, 5000)
	if to.Recv(new(transport.Message), nil) {
		t.Error("received more than was sent")
	}
	b.Shut(1)
	together(flow(a, b, 2, 10)...)
}

func testShutUnopened(_ *testing.T, a, b *Rank) {
	a.Shut(1)
	s := b.Stream(1)
	s.expectShut()
	exhaust(b, s)
	together(flow(b, a, 2, 10)...)
}

// testShutWhileSending lets the refused message arrive whole or not at all.
func testShutWhileSending(_ *testing.T, a, b *Rank) {
	refused, n := sendUntilRefused(a, a.Stream(1))
	a.Shut(1)
	clear(refused.Data.Bytes)
	to := b.Stream(1)
	to.expectShut()
	to.expectLongest(n)
	if to.Recv(new(transport.Message), nil) {
		to.Expect(n, transport.MaxMessage)
	}
	together(flow(a, b, 2, 10)...)
}

// testShutWhileReceiving offers memory in both ways, and shuts the streams with
// messages for it on the way.
func testShutWhileReceiving(t *testing.T, a, b *Rank) {
	const size = transport.MaxMessage
	into, room := make([]byte, size), make([]byte, size)
	receiver, asker, sender, answerer := a.Stream(1), a.Stream(2), b.Stream(1), b.Stream(2)
	question := a.Message(0, 8)
	question.Role, question.Room.Bytes = transport.Question, room
	asker.Put(question)
	answerer.Next(nil)

	receiver.Recv(new(transport.Message), into)
	plain, answer := b.Message(1, size), b.Message(2, size)
	answer.Role = transport.Answer
	sent := sender.Send(plain)
	receiver.Recv(new(transport.Message), into)
	a.Shut(1)
	a.Shut(2)
	clear(into)
	if !sent {
		sender.Put(plain)
	}
	answerer.Put(answer)
	together(flow(b, a, 3, 1)...)
	if !slices.Equal(slices.Concat(into, room), make([]byte, 2*size)) {
		t.Error("the caller's memory was written after Shut")
	}
}

// testCloseDelivers closes with unread messages in both directions, which is
// when a careless close resets a connection.
func testCloseDelivers(_ *testing.T, a, b *Rank) {
	from := a.Stream(1)
	exhaust(b, b.Stream(2))
	for n := range 3 {
		from.Put(a.Message(n, transport.MaxMessage))
	}
	from.Put(a.Message(3, 8))
	a.Leave()
	to := b.Stream(1)
	_ = to.End()
	to.expectLongest(3)
	to.Expect(3, 8)
}

func testCloseTogether(_ *testing.T, a, b *Rank) {
	leave := func(r *Rank) func() {
		return func() {
			sendUntilRefused(r, r.Stream(1))
			r.Shut(1)
			r.Leave()
		}
	}
	together(leave(a), leave(b))
}

func testPeerDeath(t *testing.T, a, b *Rank) {
	s := a.Stream(1)
	b.Stream(1).Put(b.Message(1, 5000))
	s.Next(nil)
	var err error
	together(b.Exit, func() { err = s.End() })
	if errors.Is(err, transport.ErrShut) {
		t.Error("a death looks like a Shut")
	}
	s.Expect(1, 5000)
	exhaust(a, s)
	if a.Stream(2).Poll() == nil {
		t.Error("a new stream of a dead link looks healthy")
	}
	a.Shut(1)
	a.Leave()
}
