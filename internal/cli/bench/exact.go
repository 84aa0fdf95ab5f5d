package bench

import (
	"math/bits"
	"math/rand/v2"

	"github.com/goccl/goccl"
)

// An exact is a whole number, complex if need be. Expected results are worked
// out in these, so they owe nothing to the kernels they judge.
type exact struct{ re, im int64 }

// norm bounds both parts of v. The norm of a sum or product is at most the sum
// or product of the norms.
func (v exact) norm() int64 { return max(v.re, -v.re) + max(v.im, -v.im) }

// combine applies op to v and w. For Avg it adds them.
func (v exact) combine(op goccl.Op, w exact) exact {
	switch op {
	case goccl.Prod:
		return exact{v.re*w.re - v.im*w.im, v.re*w.im + v.im*w.re}
	case goccl.Min:
		return exact{re: min(v.re, w.re)}
	case goccl.Max:
		return exact{re: max(v.re, w.re)}
	case goccl.And:
		return exact{re: v.re & w.re}
	case goccl.Or:
		return exact{re: v.re | w.re}
	case goccl.Xor:
		return exact{re: v.re ^ w.re}
	}
	return exact{v.re + w.re, v.im + w.im}
}

// reduce returns the reduction of one or more operands.
func (e element[T]) reduce(op goccl.Op, column []exact) T {
	result := column[0]
	for _, v := range column[1:] {
		result = result.combine(op, v)
	}
	if op == goccl.Avg {
		return e.quotient(result, int64(len(column)))
	}
	return e.from(result)
}

// operands fills column with random operands, one per rank. No choice, grouping
// or order of them overflows or rounds in the domain, so there is one right
// answer whatever the algorithm. Where the ranks are too many for that, the
// last operands are neutral.
func (d domain) operands(rng *rand.Rand, op goccl.Op, column []exact) {
	budget := d.limit // what the norms still to come may add up or multiply to
	for i := range column {
		var v exact
		switch op {
		case goccl.Sum, goccl.Avg:
			v = d.draw(rng, min(budget, max(2, d.limit/int64(len(column)))))
			budget -= v.norm()
		case goccl.Prod:
			v = d.draw(rng, min(budget, 7))
			budget /= v.norm()
		case goccl.Min, goccl.Max:
			v = d.draw(rng, d.limit)
		case goccl.And:
			v.re = ^sparseBits(rng, len(column))
		case goccl.Or:
			v.re = sparseBits(rng, len(column))
		case goccl.Xor:
			v.re = int64(rng.Uint64())
		}
		column[i] = v
	}
}

// sparseBits draws 64 bits, of which a narrower type keeps the low ones. With
// even odds per bit, Or over many ranks would be all ones, whichever operand
// went missing.
func sparseBits(rng *rand.Rand, ranks int) int64 {
	sparse := int64(-1)
	for range bits.Len(uint(ranks)) {
		sparse &= int64(rng.Uint64())
	}
	return sparse
}

// draw returns a value whose norm is from 1 to bound, or zero if bound is.
func (d domain) draw(rng *rand.Rand, bound int64) exact {
	if bound == 0 {
		return exact{}
	}
	v := exact{re: 1 + rng.Int64N(bound)}
	if d.kind == complexPair {
		v.im = rng.Int64N(v.re + 1)
		v.re -= v.im
	}
	if d.kind != unsigned {
		v.re *= 1 - 2*rng.Int64N(2)
		v.im *= 1 - 2*rng.Int64N(2)
	}
	return v
}
