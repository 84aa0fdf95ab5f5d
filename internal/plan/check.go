package plan

import (
	"errors"
	"fmt"
	"slices"
)

// A Proof tells which kinds of [Request] a set of correct plans can serve.
type Proof struct {
	Ordered bool // each result is one fold of the inputs, in rank order
	Private bool // each block goes alone, and straight to its destination
}

// Check proves that plans, one for each rank, carry out c. It runs them on
// symbols instead of numbers: out of place, in place, and with the ranks taking
// turns. It holds them to every rule in the descriptions of [Step] and [Shape],
// and requires that all ranks reduce in the same order.
//
// It needs memory in proportion to the square of the number of ranks.
func Check(c Collective, plans []*Plan, root int) (Proof, error) {
	if len(plans) == 0 {
		return Proof{}, errors.New("there are no plans")
	}
	j := job{collective: c, plans: plans, root: root, Shape: plans[0].Shape}
	if j.Blocks < 1 || c.PerRank() && j.Blocks != len(plans) {
		return Proof{}, fmt.Errorf("%v on %d ranks cannot have %d blocks", c, len(plans), j.Blocks)
	}
	for rank := range plans {
		if err := j.checkForm(rank); err != nil {
			return Proof{}, fmt.Errorf("rank %d: %w", rank, err)
		}
	}
	proof := Proof{Ordered: c.Reduces(), Private: true}
	for _, p := range placements {
		m := newMachine(j, p.inPlace)
		if err := m.run(); err != nil {
			return Proof{}, fmt.Errorf("%s: %w", p.name, err)
		}
		ordered, err := m.checkResults()
		if err != nil {
			return Proof{}, fmt.Errorf("%s: %w", p.name, err)
		}
		proof = Proof{Ordered: proof.Ordered && ordered, Private: proof.Private && m.straight}
	}
	return proof, nil
}

var placements = []struct {
	name    string
	inPlace func(rank int) bool
}{
	{"out of place", func(int) bool { return false }},
	{"in place", func(int) bool { return true }},
	{"odd ranks in place", func(rank int) bool { return rank%2 == 1 }},
}

// A job is what the checker is given.
type job struct {
	Shape
	collective Collective
	plans      []*Plan
	root       int
}

// checkForm checks what can be told from one rank's plan without running it.
func (j job) checkForm(rank int) error {
	p := j.plans[rank]
	if p.Shape != j.Shape {
		return fmt.Errorf("it has %v, but rank 0 has %v", p.Shape, j.Shape)
	}
	scratch, longest := map[int]bool{}, map[Place]int{}
	for i, s := range p.Steps {
		if err := j.checkStep(rank, s); err != nil {
			return fmt.Errorf("step %d (%v): %w", i, s, err)
		}
		if slices.Contains(s.To, Scratch) {
			for _, block := range s.Blocks {
				scratch[block] = true
			}
		}
		for _, from := range s.From {
			if from.IsPeer() {
				longest[from] = max(longest[from], len(s.Blocks))
			}
		}
	}
	if len(scratch) > j.Width {
		return fmt.Errorf("it uses %d blocks of Scratch, but Width is %d", len(scratch), j.Width)
	}
	intake := 0
	for _, blocks := range longest {
		intake += blocks
	}
	if intake > j.Intake {
		return fmt.Errorf("it buffers %d blocks, but Intake is %d", intake, j.Intake)
	}
	return nil
}

func (j job) checkStep(rank int, s Step) error {
	switch {
	case len(s.Blocks) == 0 || len(s.From) == 0 || len(s.To) == 0:
		return errors.New("a list is empty")
	case repeats(s.Blocks) || repeats(s.From) || repeats(s.To):
		return errors.New("a list repeats an entry")
	case slices.Min(s.Blocks) < 0 || slices.Max(s.Blocks) >= j.Blocks:
		return fmt.Errorf("there are only %d blocks", j.Blocks)
	case len(s.Blocks) > j.Width:
		return fmt.Errorf("it has more blocks than Width, which is %d", j.Width)
	case slices.Contains(s.To, Input):
		return errors.New("it writes Input")
	case s.Ask && (len(s.Blocks) > 1 || len(s.From) > 1 || len(s.To) > 1 || s.From[0].IsPeer() || !s.To[0].IsPeer()):
		return errors.New("a question must be one block, from an own buffer to one peer")
	}
	for _, places := range [][]Place{s.From, s.To} {
		for _, place := range places {
			if place < Scratch || int(place) >= len(j.plans) || int(place) == rank {
				return fmt.Errorf("%v is not a peer", place)
			}
			for _, block := range s.Blocks {
				if !j.has(rank, place, block) {
					return fmt.Errorf("%v has no block %d", place, block)
				}
			}
		}
	}
	return nil
}

func (j job) has(rank int, place Place, block int) bool {
	switch place {
	case Input:
		return j.collective.hasInput(rank, j.root, block)
	case Output:
		return j.collective.hasOutput(rank, j.root, block)
	}
	return true
}

func repeats[T ~int](list []T) bool {
	if len(list) == 1 {
		return false
	}
	sorted := slices.Clone(list)
	slices.Sort(sorted)
	return len(slices.Compact(sorted)) < len(list)
}
