package shm

// A message goes in the next slot of its sender's ring, unless the sender holds
// a shuttle. Each outbox has one, and like a cell it becomes the receiver's. An
// answer in the very cache line of the question crosses between the cores once,
// where a slot of the ring crosses twice.

// A place is where a message lies, as this end sees it.
type place uint8

const (
	inRing      place = 0
	ownShuttle  place = 1 // in this end's outbox
	peerShuttle place = 2
)

const (
	numberBits = 1<<31 - 1
	guestBit   = 1 << 31 // the message lies in its receiver's outbox

	// Every so often the whole ring is used, so that no slot keeps a number
	// until it comes round again.
	renewEvery = 1 << 16
)

// slots is the state of both rings and both shuttles.
type slots struct {
	out, in     *outbox
	outAt, inAt int // the next slot of each ring

	shuttles place // those that this end holds, as a set
	freshest place // the one that it got last
	current  place // of the received message
}

// claim returns the slot for the message with the given number, and its guest
// bit. The ring must have room.
func (s *slots) claim(number uint64) (*slot, uint64) {
	use := s.shuttles
	if use == ownShuttle|peerShuttle {
		use = s.freshest
	}
	if use == inRing || number%renewEvery >= renewEvery-numSlots {
		slot := &s.out.slots[s.outAt]
		s.outAt = next(s.outAt)
		return slot, 0
	}
	if s.shuttles &^= use; use == ownShuttle {
		return &s.out.shuttle, 0
	}
	return &s.in.shuttle, guestBit
}

// find returns the slot of the peer's message with the given number and the
// slot's seq, or nil. What this end last wrote in a shuttle has the other guest bit.
func (s *slots) find(number uint64) (*slot, uint64) {
	want := uint32(number & numberBits)
	if s.shuttles&peerShuttle == 0 {
		if seq := s.in.shuttle.seq.Load(); uint32(seq) == want {
			s.current = peerShuttle
			return &s.in.shuttle, seq
		}
	}
	if s.shuttles&ownShuttle == 0 {
		if seq := s.out.shuttle.seq.Load(); uint32(seq) == want|guestBit {
			s.current = ownShuttle
			return &s.out.shuttle, seq
		}
	}
	slot := &s.in.slots[s.inAt]
	if seq := slot.seq.Load(); uint32(seq) == want {
		s.current = inRing
		return slot, seq
	}
	return nil, 0
}

// pass moves on from the received message.
func (s *slots) pass() {
	if s.current == inRing {
		s.inAt = next(s.inAt)
	} else {
		s.shuttles, s.freshest = s.shuttles|s.current, s.current
	}
}

func next(slot int) int {
	if slot == numSlots-1 {
		return 0
	}
	return slot + 1
}
