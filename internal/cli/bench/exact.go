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

// operands fills column with random operands, one per rank, and returns their
// reduction. No grouping or order of them overflows or rounds in the domain,
// so there is one right answer whatever the algorithm. Where the ranks are too
// many for that, the last operands are neutral.
func (d domain) operands(rng *rand.Rand, op goccl.Op, column []exact) exact {
	ranks := int64(len(column))
	switch op {
	case goccl.Sum:
		return d.terms(rng, d.limit, column)
	case goccl.Avg:
		sum := d.terms(rng, d.limit/2, column)
		if !d.integer() { // spend the other half on making the quotient whole
			column[0].re -= sum.re % ranks
			column[0].im -= sum.im % ranks
		}
		return exact{sum.re / ranks, sum.im / ranks}
	case goccl.Prod:
		return d.factors(rng, column)
	case goccl.Min, goccl.Max:
		return d.candidates(rng, op, column)
	}
	return bitPatterns(rng, op, column)
}

// terms draws operands whose norms add up to at most budget.
func (d domain) terms(rng *rand.Rand, budget int64, column []exact) (sum exact) {
	each := max(2, budget/int64(len(column)))
	for i := range column {
		v := d.draw(rng, min(each, budget))
		budget -= v.norm()
		column[i], sum = v, exact{sum.re + v.re, sum.im + v.im}
	}
	return sum
}

// factors draws operands whose norms multiply to at most the domain's limit.
func (d domain) factors(rng *rand.Rand, column []exact) exact {
	product, budget := exact{re: 1}, d.limit
	for i := range column {
		v := d.draw(rng, min(7, budget))
		budget /= v.norm()
		column[i], product = v, exact{product.re*v.re - product.im*v.im, product.re*v.im + product.im*v.re}
	}
	return product
}

func (d domain) candidates(rng *rand.Rand, op goccl.Op, column []exact) (best exact) {
	for i := range column {
		v := d.draw(rng, d.limit)
		column[i] = v
		if i == 0 || op == goccl.Min && v.re < best.re || op == goccl.Max && v.re > best.re {
			best = v
		}
	}
	return best
}

// bitPatterns draws 64-bit operands; a narrower type keeps the low bits.
func bitPatterns(rng *rand.Rand, op goccl.Op, column []exact) (result exact) {
	if op == goccl.And {
		result.re = -1
	}
	for i := range column {
		// With even odds per bit, Or over many ranks would be all ones and And
		// all zeros, whichever operand went missing.
		sparse := int64(-1)
		for range bits.Len(uint(len(column))) {
			sparse &= int64(rng.Uint64())
		}
		switch op {
		case goccl.And:
			column[i] = exact{re: ^sparse}
			result.re &= ^sparse
		case goccl.Or:
			column[i] = exact{re: sparse}
			result.re |= sparse
		default:
			column[i] = exact{re: int64(rng.Uint64())}
			result.re ^= column[i].re
		}
	}
	return result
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
