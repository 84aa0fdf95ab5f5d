package bench

import (
	"math/rand/v2"
	"slices"

	"github.com/goccl/goccl"
)

// period is the length after which a buffer's contents repeat. It is prime, so
// data that lands some chunks or some vectors away from its place is noticed.
const period = 4099

// A pattern is one period of a rank's input and of the reduction of all ranks'
// inputs. Its poison differs from the result at every position.
type pattern[T goccl.Number] struct {
	input, result, poison []T
}

// newPattern draws every rank's operands from the same seed, so each rank knows
// the result without asking the others.
func newPattern[T goccl.Number](e element[T], op goccl.Op, rank, ranks int) pattern[T] {
	p := pattern[T]{make([]T, period), make([]T, period), make([]T, period)}
	rng := rand.New(rand.NewPCG(period, uint64(ranks)))
	column := make([]exact, ranks)
	for i := range period {
		p.result[i] = e.from(e.operands(rng, op, column))
		p.input[i] = e.from(column[(rank+i)%ranks]) // ranks take turns at the neutral operands
		if p.poison[i] = e.from(exact{re: 85}); p.poison[i] == p.result[i] {
			p.poison[i] = e.from(exact{re: 86})
		}
	}
	return p
}

// rotated returns the pattern that starts n elements into p.
func (p pattern[T]) rotated(n int) pattern[T] {
	rotate := func(s []T) []T { return slices.Concat(s[n%period:], s[:n%period]) }
	return pattern[T]{rotate(p.input), rotate(p.result), rotate(p.poison)}
}

// fill repeats tile over buf.
func fill[T any](buf, tile []T) {
	for part := range slices.Chunk(buf, len(tile)) {
		copy(part, tile)
	}
}

// mismatches counts the elements of buf that differ from repeats of tile.
func mismatches[T comparable](buf, tile []T) (n int) {
	for part := range slices.Chunk(buf, len(tile)) {
		for i, v := range part {
			if v != tile[i] {
				n++
			}
		}
	}
	return n
}
