package transporttest

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
)

// A Stream adds blocking calls to a transport's stream. They sleep on the bell
// and nothing else, so a lost wake-up is a hang.
type Stream struct {
	transport.Stream
	t    *testing.T
	bell transport.Bell
}

// Stream opens a stream.
func (r *Rank) Stream(id uint64) *Stream {
	s, err := r.Open(id, r.arena)
	Check(r.t, err)
	return &Stream{s, r.t, transport.NewBell()}
}

// Await returns once done holds.
func (s *Stream) Await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(Patience); !done(); {
		s.Watch(s.bell)
		for start := time.Now(); time.Since(start) < 5*time.Microsecond; {
			if done() {
				return
			}
		}
		if done() {
			return
		}
		s.sleep(what, deadline)
	}
}

func (s *Stream) sleep(what string, deadline time.Time) {
	s.t.Helper()
	select {
	case <-s.bell:
	case <-time.After(time.Until(deadline)):
	}
	if time.Now().After(deadline) {
		s.t.Fatalf("hung waiting for %s; Poll gives %v", what, s.Poll())
	}
}

// spin is Await without the bell.
func (s *Stream) spin(done func() bool) {
	for start := time.Now(); !done(); runtime.Gosched() {
		if time.Since(start) > Patience {
			s.t.Fatalf("spun in vain; Poll gives %v", s.Poll())
		}
	}
}

// Put sends a message.
func (s *Stream) Put(m *transport.Message) {
	s.t.Helper()
	s.Await("room to send", func() bool { return s.Send(m) })
}

// Next receives a message, and does not release it.
func (s *Stream) Next(into []byte) (m transport.Message) {
	s.t.Helper()
	s.Await("a message", func() bool { return s.Recv(&m, into) })
	return m
}

// Expect consumes a message, which must be plain and the one that
// [Rank.Message] makes of the same arguments.
func (s *Stream) Expect(n, size int) {
	s.t.Helper()
	s.verify(s.Next(nil), transport.Plain, n, size)
	s.Release()
}

func (s *Stream) verify(m transport.Message, role transport.Role, n, size int) {
	s.t.Helper()
	switch {
	case m.Tag != tagOf(n) || m.Role != role || len(m.Data.Bytes) != size:
		s.t.Fatalf("got tag %v, role %d and %d bytes; want %v, %d and %d", m.Tag, m.Role, len(m.Data.Bytes), tagOf(n), role, size)
	case !bytes.Equal(m.Data.Bytes, payloadOf(n, size)):
		s.t.Fatalf("the %d bytes of message %d are wrong", size, n)
	}
}

// End returns the stream's error, once it has one.
func (s *Stream) End() (err error) {
	s.t.Helper()
	s.Await("the end", func() bool { err = s.Poll(); return err != nil })
	return err
}

// Message returns a plain message whose tag and payload follow from n. It lies
// in private memory if the link allows that.
func (r *Rank) Message(n, size int) *transport.Message {
	data := mem.Span{Bytes: make([]byte, size)}
	if size > r.Traits().Inline {
		data = r.take(size)
	}
	copy(data.Bytes, payloadOf(n, size))
	return &transport.Message{Tag: tagOf(n), Data: data}
}

func (r *Rank) take(size int) mem.Span {
	span, err := r.arena.Take(size)
	Check(r.t, err)
	Check(r.t, span.Commit())
	return span
}

func tagOf(n int) transport.Tag {
	return transport.Tag{A: uint64(n), B: ^uint64(n), C: uint64(n) << 40}
}

// payloadOf returns bytes that the caller must not change.
func payloadOf(n, size int) []byte { return noise[n%variants:][:size] }

const variants = 4093

var noise = func() []byte {
	b := make([]byte, transport.MaxMessage+variants)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}()
