package tile

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/goccl/goccl"
)

// A Board counts, on each rank, the tiles that have arrived from each rank and
// that have not been taken. Each put is one arrival, and each arrival is taken
// once, by [Board.Wait] or by [Board.Next]. So a board serves any number of rounds
// without a reset. It does not hold a sender back: the program must see to it
// that a tile is not overwritten while it is being read.
//
// Except for Next, the methods may be called from any number of goroutines.
type Board struct {
	rank    int
	layout  Layout
	planes  planes
	signals *goccl.Signals

	watching sync.Mutex // held during Next
	sweep    sweep
}

// NewBoard makes a board without arrivals. It is collective. The ranks must agree
// on the layout, and on the tag, which is as in [goccl.NewSignals].
func NewBoard(ctx context.Context, c *goccl.Comm, tag string, layout Layout) (*Board, error) {
	layouts := make([]Layout, c.Size())
	if err := goccl.AllGather(ctx, c, layouts, []Layout{layout}); err != nil {
		return nil, err
	}
	for rank, other := range layouts {
		if other != layouts[0] {
			return nil, fmt.Errorf("tile: %w: rank 0 has %v; rank %d has %v", goccl.ErrMismatch, layouts[0], rank, other)
		}
	}
	if most := math.MaxInt / spacing / c.Size(); layout.Tiles() < 1 || layout.Tiles() > most {
		return nil, invalidf("the layout has %d tiles, and needs 1 to %d", layout.Tiles(), most)
	}
	planes := newPlanes(c.Size(), layout.Tiles())
	signals, err := goccl.NewSignals(ctx, c, tag, planes.signals())
	if err != nil {
		return nil, err
	}
	return &Board{rank: c.Rank(), layout: layout, planes: planes, signals: signals}, nil
}

// Close is as [goccl.Signals.Close]: collective, and the end of this rank's waits.
func (b *Board) Close(ctx context.Context) error { return b.signals.Close(ctx) }

// Notify returns the notifications that make an arrival of a tile from this rank,
// for data that [Put] cannot send. Pass them all, in order, to the tile's last put.
func (b *Board) Notify(index int) ([]goccl.Notify, error) {
	if err := b.layout.check(index); err != nil {
		return nil, err
	}
	notify := b.announcement(index)
	return notify[:], nil
}

// announcement changes the signals in the opposite order to that in which a sweep
// takes them, so whoever answers a bell finds what it rang for.
func (b *Board) announcement(index int) [3]goccl.Notify {
	p := &b.planes
	return [...]goccl.Notify{
		b.signals.Adding(p.counter(b.rank, index), 1),
		b.signals.Setting(p.groupBell(b.rank, index/p.groupSize), 1),
		b.signals.Setting(p.planeBell(b.rank), 1),
	}
}

// Wait takes an arrival of one tile from one rank, once there is one. A wait that
// its context or the timeout ends takes nothing, and leaves the board usable.
func (b *Board) Wait(ctx context.Context, source, index int) error {
	if err := b.check(source, index); err != nil {
		return err
	}
	return b.signals.Consume(ctx, b.planes.counter(source, index), 1)
}

func (b *Board) check(rank, index int) error {
	if rank < 0 || rank >= b.planes.sources {
		return invalidf("there is no rank %d among %d", rank, b.planes.sources)
	}
	return b.layout.check(index)
}
