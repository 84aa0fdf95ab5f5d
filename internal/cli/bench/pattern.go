package bench

import (
	"math/rand/v2"
	"slices"

	"github.com/goccl/goccl"
)

const (
	// period is the length after which a buffer's contents repeat. It is prime, so
	// data that lands some chunks or some vectors away from its place is noticed.
	period = 4099
	// stagger sets the ranks' inputs apart when data is only moved: each is the
	// previous rank's, this many elements on.
	stagger = 1571
)

// A pattern is one period of a rank's input and of its result, which for data
// that is only moved is rank 0's input. No element of poison would pass for the
// result in its place.
type pattern[T goccl.Number] struct {
	input, result, poison []T
}

// reducePattern gives the result of op over the first folds ranks. It draws
// every rank's operands from the same seed, so each rank knows the result
// without asking the others.
func reducePattern[T goccl.Number](e element[T], op goccl.Op, rank, ranks, folds int) pattern[T] {
	p := pattern[T]{make([]T, period), make([]T, period), make([]T, period)}
	rng := rand.New(rand.NewPCG(period, uint64(ranks)))
	drawn := make([]exact, ranks)
	for i := range period {
		e.operands(rng, op, drawn)
		column := rotate(drawn, i) // ranks take turns at the neutral operands
		p.input[i] = e.from(column[rank])
		if folds > 0 {
			p.result[i] = e.reduce(op, column[:folds])
		}
		if p.poison[i] = e.from(exact{re: 85}); p.poison[i] == p.result[i] {
			p.poison[i] = e.from(exact{re: 86})
		}
	}
	return p
}

// movePattern has no zero in any rank's input, so zero is its poison.
func movePattern[T goccl.Number](e element[T], rank int) pattern[T] {
	rng := rand.New(rand.NewPCG(period, 0))
	first := make([]T, period)
	for i := range first {
		first[i] = e.from(e.draw(rng, e.limit))
	}
	return pattern[T]{rotate(first, rank*stagger), first, make([]T, period)}
}

// rotated returns the pattern that starts n elements into p.
func (p pattern[T]) rotated(n int) pattern[T] {
	return pattern[T]{rotate(p.input, n), rotate(p.result, n), rotate(p.poison, n)}
}

// wrong counts the wrong elements in those parts of dst, after a call in which
// each rank's src held its input.
func (p pattern[T]) wrong(dst []T, parts []part) (n int) {
	for _, w := range parts {
		n += mismatches(dst[w.start:w.end], rotate(p.result, w.from*stagger+w.start+w.shift))
	}
	return n
}

// rotate returns a copy of s that starts at element n and wraps around.
func rotate[T any](s []T, n int) []T {
	n %= len(s)
	return slices.Concat(s[n:], s[:n])
}

// fill repeats tile over buf.
func fill[T any](buf, tile []T) {
	for piece := range slices.Chunk(buf, len(tile)) {
		copy(piece, tile)
	}
}

// mismatches counts the elements of buf that differ from repeats of tile.
func mismatches[T comparable](buf, tile []T) (n int) {
	for piece := range slices.Chunk(buf, len(tile)) {
		for i, v := range piece {
			if v != tile[i] {
				n++
			}
		}
	}
	return n
}
