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
	numSlots    = 30
	inlineBytes = 88
	outboxBytes = int(unsafe.Sizeof(outbox{}))
)

type outbox struct {
	consumed mem.Flag // how many of the peer's messages were released
	_        [120]byte
	naps     mem.Flag // counts the times that this end asked to be woken
	_        [120]byte
	slots    [numSlots]slot
}

type slot struct {
	// seq holds the low 32 bits of the message's number and, above them, of
	// consumed, which spares a busy peer the look at that cache line.
	seq  mem.Flag
	size uint32
	role transport.Role
	cell int16 // the number of the payload's cell, as the sender has it, or zero
	tag  transport.Tag
	body [inlineBytes]byte // the payload, or else refs
}

// A ref points into a region of the sender.
type ref struct{ region, offset uint64 }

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
