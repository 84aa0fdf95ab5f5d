package bench

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/goccl/goccl"
)

// placeAlign keeps the producers' places out of each other's cache lines, and
// out of the pairs of lines that a CPU prefetches. It is in bytes.
const placeAlign = 128

// A site is what one rank uses for one row of a one-sided operation. Its window
// has a place for each producer, as long as src.
type site[T goccl.Number] struct {
	trial[T]
	layout
	ctx    context.Context
	op     goccl.Op
	window *goccl.Window[T]
	stride int // elements from one place to the next
	signal *goccl.Signals
	batch  *goccl.Batch

	// Left by the loops.
	count   int64 // round trips or additions so far
	fetched int64
	phases  phases
}

// A loop makes so many iterations of a one-sided operation, and returns when
// they have taken effect.
type loop[T goccl.Number] func(s *site[T], iters int) error

// newSite is collective, like close.
func newSite[T goccl.Number](t trial[T], a args[T]) (s *site[T], err error) {
	n, align := a.whole.end, placeAlign/t.elem.size()
	t.src = t.src[:n]
	s = &site[T]{trial: t, layout: a.layout, ctx: a.ctx, op: a.op, stride: (n + align - 1) / align * align, batch: t.comm.NewBatch(target)}
	if s.window, err = goccl.NewWindow[T](s.ctx, s.comm, "bench data", s.cfg.producers*s.stride); err != nil {
		return nil, err
	}
	s.signal, err = goccl.NewSignals(s.ctx, s.comm, "bench signal", 1)
	return s, err
}

func (s *site[T]) close() error { return errors.Join(s.signal.Close(s.ctx), s.window.Close(s.ctx)) }

// place returns a producer's place in this rank's window.
func (s *site[T]) place(producer int) []T {
	return s.window.Local()[producer*s.stride:][:len(s.src)]
}

// load fills this rank's src and places, and waits until all ranks have.
func (s *site[T]) load(src, places []T) error {
	fill(s.src, src)
	for producer := range s.cfg.producers {
		fill(s.place(producer), places)
	}
	return s.comm.Barrier(s.ctx)
}

// run runs a loop if this rank takes part in it.
func (s *site[T]) run(l loop[T], iters int) error {
	if s.rank == origin || s.rank == target && s.coll.roundTrip {
		return l(s, iters)
	}
	return nil
}

// streams returns the loop in which each producer runs stream on its own place,
// and a drain follows.
func streams[T goccl.Number](stream func(s *site[T], offset, iters int) error) loop[T] {
	return func(s *site[T], iters int) error {
		var producers sync.WaitGroup
		errs := make([]error, s.cfg.producers)
		for i := range errs {
			producers.Go(func() { errs[i] = stream(s, i*s.stride, iters) })
		}
		producers.Wait()
		return cmp.Or(cmp.Or(errs...), s.comm.Drain(s.ctx, target))
	}
}

// checkOnce makes one iteration on the data of p, and counts the wrong elements
// on this rank.
func (s *site[T]) checkOnce(p pattern[T]) (wrong int, err error) {
	parts, before := s.coll.want(s.layout), p.input
	if len(parts) > 0 && !s.coll.reduces() {
		before = p.poison
	}
	if err := s.load(p.input, before); err != nil {
		return 0, err
	}
	if err := s.run(s.coll.loop, 1); err != nil {
		return 0, err
	}
	if err := s.comm.Barrier(s.ctx); err != nil {
		return 0, err
	}
	for producer := range s.cfg.producers {
		wrong += p.wrong(s.place(producer), parts)
	}
	return wrong, nil
}

// checkCount makes one more fetch-and-add, which must find all the earlier ones.
func (s *site[T]) checkCount() (wrong int, err error) {
	want := s.count
	s.fetched = -1
	if err := s.run(s.coll.loop, 1); err != nil || s.rank != origin || s.fetched == want {
		return 0, err
	}
	return 1, nil
}
