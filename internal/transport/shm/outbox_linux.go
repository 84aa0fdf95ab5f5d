package shm

import (
	"unsafe"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
)

// These types lie in shared memory, so they hold no pointer. Each flag has 128
// bytes to itself, because processors fetch cache lines in pairs. The peer can
// write anything here: the reader copies a field before it checks it.

const (
	numSlots    = 29
	inlineBytes = 88
	outboxBytes = int(unsafe.Sizeof(outbox{}))
)

type outbox struct {
	consumed mem.Flag // how many of the peer's messages were released
	_        [120]byte
	naps     mem.Flag // counts the times that this end asked to be woken
	_        [120]byte
	slots    [numSlots]slot
	shuttle  slot // the only part that the peer writes too
}

type slot struct {
	// seq holds the low 31 bits of the message's number, then the guest bit, and
	// then the low 32 bits of consumed, which spares the peer a look at that.
	seq  mem.Flag
	size uint32
	role transport.Role
	cell int16 // the number of the payload's cell, as the sender has it, or zero
	tag  transport.Tag
	body [inlineBytes]byte // the payload, or else refs
}

// A ref points into a region of the sender.
type ref struct{ region, offset uint64 }

func refTo(s mem.Span) ref { return ref{s.Region.ID, uint64(s.Offset())} }

// refs is the body of a slot whose payload is not inline.
type refs struct {
	data     ref
	roomSize uint64 // or the size of the cell, which then ends in the first cache line
	room     ref
}

func (s *slot) refs() *refs { return (*refs)(unsafe.Pointer(&s.body)) }

// outboxAt takes outboxBytes that start on a page.
func outboxAt(b []byte) *outbox { return (*outbox)(unsafe.Pointer(&b[:outboxBytes][0])) }

// silent stands in for the peer's outbox until that is known.
var silent outbox
