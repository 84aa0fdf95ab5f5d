package shm

import (
	"errors"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
)

type stream struct {
	out, in *outbox

	sent, acked uint64 // messages sent, and known to be consumed
	consumed    uint64
	outAt, inAt int // the next slot of each outbox
	napsSeen    uint64
	room        []byte // of the open question

	cells

	link *link
	id   uint64
	err  error
	regions
	post inbox
}

func (s *stream) Send(m *transport.Message) bool {
	if !s.hasSlot() {
		return false
	}
	slot, size := &s.out.slots[s.outAt], len(m.Data.Bytes)
	var cell int16
	switch {
	case m.Role == transport.Placed:
	case size <= inlineBytes:
		copy(slot.body[:], m.Data.Bytes)
	case m.InCell:
		cell = s.give(slot, s.taken)
	case !s.refer(slot, m):
		return false
	}
	s.publish(slot, m.Tag, m.Role, size, cell)
	return true
}

func (s *stream) CanPost(size int) bool {
	return s.hasSlot() && (size <= inlineBytes || s.hasCell(size))
}

func (s *stream) Post(tag transport.Tag, payload []byte) bool {
	if !s.hasSlot() {
		return false
	}
	slot := &s.out.slots[s.outAt]
	var cell int16
	switch {
	case len(payload) <= inlineBytes:
		copy(slot.body[:], payload)
	case s.hasCell(len(payload)):
		c := s.pop()
		copy(c.bytes, payload)
		cell = s.give(slot, c)
	default:
		return false
	}
	s.publish(slot, tag, transport.Plain, len(payload), cell)
	return true
}

func (s *stream) hasSlot() bool { return s.sent-s.acked < numSlots || s.Returned(s.acked+1) }

func (s *stream) publish(slot *slot, tag transport.Tag, role transport.Role, size int, cell int16) {
	slot.size, slot.role, slot.cell, slot.tag = uint32(size), role, cell, tag
	s.sent++
	slot.seq.Store(s.consumed<<32 | uint64(uint32(s.sent)))
	s.outAt = next(s.outAt)
	s.wake()
}

// refer points the slot at the message's data and room.
func (s *stream) refer(slot *slot, m *transport.Message) bool {
	asks := m.Role == transport.Question
	if !s.share(m.Data.Region) || asks && !s.share(m.Room.Region) {
		return false
	}
	r := slot.refs()
	r.data = ref{m.Data.Region.ID, uint64(m.Data.Offset())}
	if asks {
		s.room = m.Room.Bytes
		r.room, r.roomSize = ref{m.Room.Region.ID, uint64(m.Room.Offset())}, uint64(len(s.room))
	}
	return true
}

func (s *stream) Recv(m *transport.Message, _ []byte) bool {
	if m.Tag, m.Data.Bytes = s.Peek(); m.Data.Bytes == nil {
		return false
	}
	slot := &s.in.slots[s.inAt]
	m.Role, m.Room.Bytes = slot.role, nil
	switch {
	case m.Role > transport.Placed:
		return s.fail(errors.New("a message has an unknown role"))
	case m.Role == transport.Question && len(m.Data.Bytes) > inlineBytes:
		r := slot.refs()
		m.Room.Bytes = s.view(r.room, r.roomSize)
		return m.Room.Bytes != nil
	}
	return true
}

func (s *stream) Peek() (tag transport.Tag, payload []byte) {
	slot := &s.in.slots[s.inAt]
	seq := slot.seq.Load()
	if uint32(seq) != uint32(s.consumed+1) || s.in == &silent {
		if s.in == &silent {
			_ = s.readInbox()
		}
		return transport.Tag{}, nil
	}
	if ahead := uint64(uint32(seq>>32) - uint32(s.acked)); ahead <= s.sent-s.acked {
		s.acked += ahead
	}
	switch size := uint64(slot.size); {
	case slot.role == transport.Placed:
		if payload = s.room; size != uint64(len(payload)) || size == 0 {
			return tag, s.refuse("an answer does not fit its room")
		}
	case size <= inlineBytes:
		payload = slot.body[:size]
	case slot.cell != 0:
		payload = s.accept(slot, size)
	default:
		payload = s.view(slot.refs().data, size)
	}
	return slot.tag, payload
}

func (s *stream) Release() {
	if s.arrived.number != 0 {
		s.keep()
	}
	s.consumed++
	s.inAt = next(s.inAt)
	s.out.consumed.Store(s.consumed)
	s.wake()
}

func (s *stream) Returned(n uint64) bool {
	if s.acked >= n {
		return true
	}
	if s.in == &silent {
		_ = s.readInbox()
	}
	s.acked = max(s.acked, min(s.in.consumed.Load(), s.sent))
	return s.acked >= n
}

// wake rings the peer once for each time that it asked. The load may overtake
// the store before it, which is why a sleeper looks again after Watch.
func (s *stream) wake() {
	if s.in.naps.Load() != s.napsSeen || s.in == &silent {
		s.ring()
	}
}

func (s *stream) ring() {
	if s.in == &silent {
		// Whether the peer sleeps cannot be seen without its outbox.
		_ = s.readInbox()
	}
	s.napsSeen = s.in.naps.Load()
	s.link.post(record{Kind: wakeUp, Stream: s.id})
}

func (s *stream) Watch(b transport.Bell) {
	s.post.watch(b)
	s.out.naps.Store(s.out.naps.Load() + 1)
}

func (s *stream) Poll() error {
	if s.err == nil {
		return s.readInbox()
	}
	return s.err
}

// fail gives the stream an error, unless it has one, and returns false.
func (s *stream) fail(err error) bool {
	if s.err == nil {
		s.post.update(func() { s.err = err })
	}
	return false
}

// refuse is fail for a payload.
func (s *stream) refuse(why string) []byte {
	s.fail(errors.New(why))
	return nil
}

// open takes an outbox from the arena and tells the peer where it is.
func (s *stream) open(arena *mem.Arena) error {
	box, err := arena.Take(outboxBytes)
	if err != nil {
		return err
	}
	if err := box.Commit(); err != nil {
		return err
	}
	s.arena, s.out, s.shared = arena, outboxAt(box.Bytes), []*mem.Region{box.Region}
	return s.link.postRegion(record{Kind: outboxAtOffset, Stream: s.id, Offset: uint64(box.Offset())}, box.Region)
}

func next(slot int) int {
	if slot == numSlots-1 {
		return 0
	}
	return slot + 1
}
