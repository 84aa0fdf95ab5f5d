package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goccl/goccl"
)

// sweep reports a row for each op and size of one element type.
func sweep[T goccl.Number](ctx context.Context, r *runner, coll collective[T], e element[T]) (err error) {
	if !coll.hasData {
		res, err := measure(r, coll.call, &args[T]{ctx: ctx, comm: r.comm})
		if err == nil {
			r.report.add(row{Type: "none", Op: "none", OutOfPlace: res})
		}
		return err
	}

	var bufs [2][]T
	for i := range bufs {
		n := max(1, r.cfg.sizes.Max.Count(e.size()))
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
		t := trial[T]{r, coll, newPattern(e, op, r.comm.Rank(), r.comm.Size())}
		// In place each result is the next input, and most values would grow to
		// infinity or sink through the subnormals. These stay as they are.
		steady := make([]T, period)
		if op == goccl.Prod {
			steady = slices.Repeat([]T{e.from(exact{re: 1})}, period)
		}
		for n := range r.cfg.sizes.Counts(e.size()) {
			dst, src := bufs[0][:n], bufs[1][:n]
			row := row{Size: n * e.size(), Count: n, Type: e.name, Op: op.String()}
			row.OutOfPlace, err = t.run(&args[T]{ctx, r.comm, dst, src, op}, t.pattern.input, row.Size)
			if err == nil {
				row.InPlace, err = t.run(&args[T]{ctx, r.comm, dst, dst, op}, steady, row.Size)
			}
			if err != nil {
				return fmt.Errorf("%s %v of %d bytes: %w", e.name, op, row.Size, err)
			}
			r.report.add(row)
		}
	}
	return nil
}

// A trial is a collective with the data for one element type and op.
type trial[T goccl.Number] struct {
	*runner
	coll    collective[T]
	pattern pattern[T]
}

// run times calls of so many bytes on repeats of input, then checks others.
func (t trial[T]) run(a *args[T], input []T, bytes int) (*result, error) {
	fill(a.dst, t.pattern.poison) // keeps page faults out of the timing, even with -w 0
	fill(a.src, input)
	res, err := measure(t.runner, t.coll.call, a)
	if err != nil {
		return nil, err
	}
	res.AlgBW = float64(bytes) / res.Micros / 1e3
	res.BusBW = res.AlgBW * t.coll.busFactor(float64(t.comm.Size()))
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
		wrong[0] += t.coll.wrong(a, p)
	}
	t.wrong += wrong[0]
	return &wrong[0], goccl.AllReduce(a.ctx, t.comm, wrong, wrong, goccl.Sum)
}
