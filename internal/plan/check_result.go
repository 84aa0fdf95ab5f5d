package plan

import (
	"errors"
	"fmt"
	"slices"
)

// A term is a value as the checker knows it: a block of some rank's input, or
// the fold of other terms in one step.
type term struct {
	rank, block int
	operands    []*term
	final       bool
}

func (t *term) isInput() bool { return t.operands == nil }

// inputs appends the inputs that went into t, from left to right.
func (t *term) inputs(list []*term) []*term {
	if t.isInput() {
		return append(list, t)
	}
	for _, operand := range t.operands {
		list = operand.inputs(list)
	}
	return list
}

// same reports whether two terms are sure to have the same bits.
func (t *term) same(u *term) bool {
	return t == u || t.rank == u.rank && t.block == u.block && t.final == u.final &&
		slices.EqualFunc(t.operands, u.operands, (*term).same)
}

// wanted returns what belongs in a block of a rank's Output: that block of the
// inputs of the ranks from first to last.
func (j job) wanted(rank, block int) (first, last, inputBlock int) {
	switch j.collective {
	case Broadcast, Scatter:
		return j.root, j.root, block
	case AllGather, Gather:
		return block, block, block
	case AllToAll:
		return block, block, rank
	case Scan:
		return 0, rank, block
	case ExScan:
		return 0, rank - 1, block
	}
	return 0, len(j.plans) - 1, block
}

// checkResults checks every Output, and reports whether [Proof.Ordered] holds.
func (m *machine) checkResults() (ordered bool, err error) {
	ordered = true
	allAgree := m.collective == AllReduce || m.collective == Barrier
	for rank := range m.ranks {
		for block, got := range m.ranks[rank].output {
			if !m.has(rank, Output, block) {
				continue
			}
			if allAgree && rank > 0 && got != nil && got.same(m.ranks[0].output[block]) {
				continue
			}
			err := m.checkResult(got, rank, block)
			if err == nil && allAgree && rank > 0 {
				err = errors.New("was reduced in another order than on rank 0")
			}
			if err != nil {
				return false, fmt.Errorf("rank %d: block %d of Output %w", rank, block, err)
			}
			for i, operand := range got.operands {
				ordered = ordered && operand.isInput() && operand.rank == i
			}
		}
	}
	return ordered, nil
}

func (j job) checkResult(got *term, rank, block int) error {
	if got == nil {
		return errors.New("is never written")
	}
	first, last, inputBlock := j.wanted(rank, block)
	var ranks []int
	for _, input := range got.inputs(nil) {
		if input.block != inputBlock {
			return fmt.Errorf("holds block %d of rank %d", input.block, input.rank)
		}
		ranks = append(ranks, input.rank)
	}
	slices.Sort(ranks)
	switch {
	case len(ranks) != last-first+1 || ranks[0] != first || ranks[len(ranks)-1] != last || repeats(ranks):
		return fmt.Errorf("holds the inputs of ranks %v, not of %d to %d", ranks, first, last)
	case j.collective.Reduces() && !got.final:
		return errors.New("is never Final")
	case !j.collective.Reduces() && got.final:
		return errors.New("is Final, though nothing is reduced")
	}
	return nil
}
