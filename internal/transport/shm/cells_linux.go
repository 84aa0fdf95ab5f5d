package shm

import (
	"math"

	"github.com/goccl/goccl/internal/mem"
)

// cells is one end's stock. A cell that this end made has a positive number, and
// one that the peer made the negative of the peer's number.
type cells struct {
	held    []cell // the last was read last
	arrived cell   // holds the received message, if its number is not zero
	taken   cell   // for the message being sent

	arena      *mem.Arena
	made       []mem.Span
	most, size int // of those that this end makes
}

type cell struct {
	bytes  []byte
	number int16
}

func (c *cells) Endow(cells, size int) { c.most, c.size = min(cells, math.MaxInt16), size }

func (c *cells) Cell(size int) []byte {
	if !c.hasCell(size) {
		return nil
	}
	top := c.pop()
	c.taken.bytes, c.taken.number = top.bytes, top.number
	return top.bytes[:size]
}

func (c *cells) hasCell(size int) bool {
	if len(c.held) == 0 {
		return size <= c.size && len(c.made) < c.most && c.makeCell()
	}
	return size <= len(c.held[len(c.held)-1].bytes)
}

// makeCell may fail without harm: there are other ways to send.
func (c *cells) makeCell() bool {
	span, err := c.arena.Take(c.size)
	if err != nil || span.Commit() != nil {
		c.most = 0
		return false
	}
	c.made = append(c.made, span)
	c.held = append(c.held, cell{span.Bytes, int16(len(c.made))})
	return true
}

func (c *cells) pop() cell {
	top := c.held[len(c.held)-1]
	c.held = c.held[:len(c.held)-1]
	return top
}

// give describes a cell in a slot, and returns its number.
func (c *cells) give(slot *slot, given cell) int16 {
	if given.number > 0 {
		span, r := c.made[given.number-1], slot.refs()
		r.data, r.roomSize = refTo(span), uint64(len(span.Bytes))
	}
	return given.number
}

// accept returns the payload in the cell that a slot describes.
func (s *stream) accept(slot *slot, size uint64) []byte {
	number := -slot.cell
	var bytes []byte
	switch {
	case number < 0:
		r := slot.refs()
		if bytes = s.view(r.data, r.roomSize); bytes == nil {
			return nil
		}
	case number > 0 && int(number) <= len(s.made):
		bytes = s.made[number-1].Bytes
	}
	if size > uint64(len(bytes)) || len(s.held) > 2*math.MaxInt16 {
		return s.refuse("a message lies outside its cell")
	}
	s.arrived.bytes, s.arrived.number = bytes, number
	return bytes[:size]
}

// keep adds the cell of the message that was consumed to the stock.
func (c *cells) keep() {
	c.held = append(c.held, cell{c.arrived.bytes, c.arrived.number})
	c.arrived.number = 0
}
