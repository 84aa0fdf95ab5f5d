package tile

import (
	"context"

	"github.com/goccl/goccl"
)

// An Arrival says that a rank has put a tile.
type Arrival struct {
	Source, Index int
}

// A sweep is one pass over a board, which descends only where a bell has rung.
// It clears a bell before it looks below, so a tile that it passes too early rings
// again for the next sweep. It never turns back to a bell, so each source and
// group gets its turn.
type sweep struct {
	source                           int  // whose plane it is in
	planeBells, groupBells, counters span // what is left to look at
}

// Next takes an arrival of any tile from any rank, and sleeps while there is none.
// Arrivals that are there together come in no particular order. Of n tiles it
// reads about 2√n signals for a lone arrival, and fewer when many come at once.
//
// One goroutine at a time may call Next. It competes with [Board.Wait] for the
// same arrivals, and ends in the same ways.
func (b *Board) Next(ctx context.Context) (Arrival, error) {
	if !b.watching.TryLock() {
		return Arrival{}, invalidf("another goroutine is in Next")
	}
	defer b.watching.Unlock()

	p, s := &b.planes, &b.sweep
	for {
		var signal int
		var err error
		switch {
		case s.counters.lo < s.counters.hi:
			if signal, err = b.take(ctx, &s.counters); signal >= 0 {
				return Arrival{s.source, signal - p.counter(s.source, 0)}, nil
			}
		case s.groupBells.lo < s.groupBells.hi:
			if signal, err = b.take(ctx, &s.groupBells); signal >= 0 {
				s.counters = p.counters(s.source, signal-p.groupBell(s.source, 0))
			}
		case s.planeBells.lo < s.planeBells.hi:
			if signal, err = b.take(ctx, &s.planeBells); signal >= 0 {
				s.source = signal / spacing
				s.groupBells = p.groupBells(s.source)
			}
		default:
			all := p.planeBells()
			if signal, err = b.signals.WaitAny(ctx, all.lo, all.hi, goccl.GT, 0); signal >= 0 {
				s.planeBells = span{signal, all.hi}
			}
		}
		if err != nil {
			return Arrival{}, err
		}
	}
}

// take subtracts 1 from the first positive signal of a span and returns it, and
// drops from the span what it has seen to be zero. It never waits: it returns -1
// if there is no such signal, if another goroutine changed it first, and on error.
func (b *Board) take(ctx context.Context, s *span) (int, error) {
	signal, err := b.signals.TestAny(s.lo, s.hi, goccl.GT, 0)
	if err != nil {
		return -1, err
	}
	if signal < 0 {
		s.lo = s.hi
		return -1, nil
	}
	value, err := b.signals.Load(signal)
	if err != nil || value == 0 {
		return -1, err
	}
	if old, err := b.signals.CompareAndSwap(ctx, b.rank, signal, value, value-1); err != nil || old != value {
		return -1, err
	}
	if s.lo = signal; value == 1 {
		s.lo++
	}
	return signal, nil
}
