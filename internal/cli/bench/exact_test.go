package bench

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/goccl/goccl"
)

// Far more ranks than a test can run: no order of reduction may leave the
// range in which the type is exact.
func TestOperandsStayExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, dt := range datatypes {
		for _, op := range []goccl.Op{goccl.Sum, goccl.Avg, goccl.Prod} {
			for _, ranks := range []int{1, 2, 3, 7, 64, 1000} {
				for range 10 {
					column := make([]exact, ranks)
					dt.operands(rng, op, column)

					bound, grow := big.NewInt(0), (*big.Int).Add
					if op == goccl.Prod {
						bound, grow = big.NewInt(1), (*big.Int).Mul
					}
					for _, v := range column {
						grow(bound, bound, big.NewInt(v.norm()))
					}
					if bound.Sign() == 0 || bound.Cmp(big.NewInt(dt.limit)) > 0 {
						t.Fatalf("%s %v, %d ranks: partial results reach %v; want 1 to %d", dt.name, op, ranks, bound, dt.limit)
					}
				}
			}
		}
	}
}

func TestPatternHidesNoFault(t *testing.T) {
	e := element[uint8]{domain{unsigned, 255}, "uint8", toInteger[uint8]}
	for _, op := range ops {
		p, other := reducePattern(e, op, 0, 3, 3), reducePattern(e, op, 1, 3, 3)
		if !slices.Equal(p.result, other.result) {
			t.Errorf("%v: ranks expect different results", op)
		}
		if n := mismatches(p.poison, p.result); n != period {
			t.Errorf("%v: %d unwritten elements would pass", op, period-n)
		}
		for fault, n := range map[string]int{
			"another rank's input": mismatches(other.input, p.input),
			"an unreduced input":   mismatches(p.input, p.result),
			"a shifted result":     mismatches(p.rotated(64).result, p.result),
		} {
			if n < period/2 {
				t.Errorf("%v: %s differs in only %d of %d elements", op, fault, n, period)
			}
		}
	}
}
