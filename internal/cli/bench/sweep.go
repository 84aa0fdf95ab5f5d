package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goccl/goccl"
)

// sweep reports a row for each op, root and size of one element type.
func sweep[T goccl.Number](ctx context.Context, r *runner, coll collective[T], e element[T]) (err error) {
	if !coll.hasData() {
		res, err := measure(r, coll.call, &args[T]{ctx: ctx, comm: r.comm})
		if err == nil {
			r.report.add(row{Type: none, Op: none, Root: noRoot, OutOfPlace: res})
		}
		return err
	}

	rank, ranks := r.comm.Rank(), r.comm.Size()
	var bufs [2][]T
	for i := range bufs {
		n := max(ranks, r.cfg.sizes.Max.Count(e.size()))
		if !r.cfg.alloc {
			bufs[i] = make([]T, n)
			continue
		}
		if bufs[i], err = goccl.Alloc[T](r.comm, n); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, goccl.Free(r.comm, bufs[i])) }()
	}

	for _, op := range e.supported(r.cfg.ops) {
		t := trial[T]{runner: r, coll: coll, elem: e, dst: bufs[0], src: bufs[1]}
		if coll.reduces() {
			t.pattern = reducePattern(e, op, rank, ranks, coll.folds(rank, ranks))
		} else {
			t.pattern = movePattern(e, rank)
		}
		for _, root := range r.cfg.roots(ranks) {
			last := -1
			for n := range r.cfg.sizes.Counts(e.size()) {
				l := newLayout(coll.traits, rank, ranks, root, n)
				if l.whole.end == last {
					continue // rounded to the same blocks
				}
				last = l.whole.end
				if err := t.addRow(args[T]{layout: l, ctx: ctx, comm: r.comm, op: op}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// A trial is a collective with the data for one element type and op.
type trial[T goccl.Number] struct {
	*runner
	coll     collective[T]
	elem     element[T]
	pattern  pattern[T]
	dst, src []T // long enough for any row
}

// addRow measures a call, out of place and in place, on the trial's buffers.
func (t trial[T]) addRow(a args[T]) (err error) {
	n := a.whole.end
	w := row{Size: n * t.elem.size(), Count: n / max(1, len(a.blocks)), Type: t.elem.name, Op: none, Root: a.root}
	if t.coll.reduces() {
		w.Op = a.op.String()
	}
	w.OutOfPlace, err = t.run(a.on(t.dst, t.src), t.pattern.input, w.Size)
	if err == nil && !t.coll.outOfPlaceOnly {
		w.InPlace, err = t.run(a.on(t.dst, t.dst), t.steady(a.op), w.Size)
	}
	if err != nil {
		return fmt.Errorf("%d bytes of %s: %w", w.Size, w.Type, err)
	}
	t.report.add(w)
	return nil
}

// steady returns an input that op leaves as it is. In place each result is the
// next input, and most values would grow to infinity or sink through the
// subnormals.
func (t trial[T]) steady(op goccl.Op) []T {
	if op == goccl.Prod {
		return slices.Repeat([]T{t.elem.from(exact{re: 1})}, period)
	}
	return make([]T, period)
}

// run times calls of so many bytes on repeats of input, then checks others.
func (t trial[T]) run(a *args[T], input []T, bytes int) (*result, error) {
	fill(a.dst, t.pattern.poison) // keeps page faults out of the timing, even with -w 0
	fill(a.src, input)
	res, err := measure(t.runner, t.coll.call, a)
	if err != nil {
		return nil, err
	}
	if t.coll.roundTrip {
		res.Micros /= 2
	}
	res.AlgBW = float64(bytes) / res.Micros / 1e3
	res.BusBW = res.AlgBW * t.coll.bus(float64(a.ranks))
	if t.cfg.checks > 0 {
		res.Wrong, err = t.check(a)
	}
	return res, err
}

// check returns the number of wrong elements, over all ranks and checked calls.
func (t trial[T]) check(a *args[T]) (*int, error) {
	wrong := []int{0}
	for range t.cfg.checks {
		// New data each time, or what an earlier call left in staging would pass.
		t.checks++
		p := t.pattern.rotated(t.checks)
		fill(a.dst, p.poison)
		fill(a.src, p.input)
		if err := t.coll.call(a); err != nil {
			return nil, err
		}
		wrong[0] += p.wrong(a.dst, t.coll.want(a.layout))
	}
	t.wrong += wrong[0]
	return &wrong[0], goccl.AllReduce(a.ctx, t.comm, wrong, wrong, goccl.Sum)
}
