package main

import (
	"context"

	"github.com/goccl/goccl"
)

// A block is one rank's cells. They are stored inside a halo, one cell thick,
// which holds copies of the neighbours' faces and stays zero along a wall.
type block struct {
	own, stored box
	now, next   []float64 // by stored.index
	borders     []border
}

// A border is where a block touches a neighbour's.
type border struct {
	peer       int
	face, halo box
	out, in    []float64 // face and halo, packed for the journey
}

func newBlock(g grid, rank int, heat func(vec) float64) *block {
	own := g.cellsOf(rank)
	b := &block{own: own, stored: own.grown(1)}
	n := b.stored.extent().volume()
	b.now, b.next = make([]float64, n), make([]float64, n)
	for p := range own.points() {
		b.now[b.stored.index(p)] = heat(p)
	}
	for axis, side := range sides {
		if peer, ok := g.neighbour(rank, axis, side); ok {
			face := own.face(axis, side)
			n := face.extent().volume()
			b.borders = append(b.borders, border{peer, face, face.shifted(axis, side), make([]float64, n), make([]float64, n)})
		}
	}
	return b
}

// step advances the block by one time step. Only its faces need the halo, so
// the interior is computed while the messages travel.
//
// Started sends and receives make progress together, so no order among the
// ranks is needed to avoid deadlock. Two ranks share at most one border, and
// their messages arrive in order, so one tag is enough.
func (b *block) step(ctx context.Context, comm *goccl.Comm) error {
	const tag = 0
	var requests []*goccl.Request
	for _, e := range b.borders {
		b.pack(e)
		requests = append(requests,
			goccl.StartRecv(ctx, comm, e.in, e.peer, tag),
			goccl.StartSend(ctx, comm, e.out, e.peer, tag))
	}

	b.diffuse(b.own.grown(-1))

	if err := goccl.WaitAll(requests...); err != nil {
		return err
	}
	for _, e := range b.borders {
		b.unpack(e)
	}
	for axis, side := range sides {
		b.diffuse(b.own.face(axis, side)) // faces share their edges, and doing those twice is harmless
	}
	b.now, b.next = b.next, b.now
	return nil
}

func (b *block) pack(e border) {
	for p := range e.face.points() {
		e.out[e.face.index(p)] = b.now[b.stored.index(p)]
	}
}

func (b *block) unpack(e border) {
	for p := range e.halo.points() {
		b.now[b.stored.index(p)] = e.in[e.halo.index(p)]
	}
}

// diffuse sets each cell of a region in next to the mean of that cell and its
// six neighbours in now.
func (b *block) diffuse(region box) {
	size, u := b.stored.extent(), b.now
	dx, dy, rowLen := size[1]*size[2], size[2], region.extent()[2]
	for p := range region.face(2, -1).points() {
		row := b.stored.index(p)
		for i := row; i < row+rowLen; i++ {
			b.next[i] = (u[i] + u[i-dx] + u[i+dx] + u[i-dy] + u[i+dy] + u[i-1] + u[i+1]) / 7
		}
	}
}

// heat returns the sum of the block's own cells.
func (b *block) heat() (sum float64) {
	for p := range b.own.points() {
		sum += b.now[b.stored.index(p)]
	}
	return sum
}
