package engine

import (
	"slices"

	"github.com/goccl/goccl/internal/plan"
)

// A program is a plan resolved against this rank's ports.
type program struct {
	plan.Shape
	plan     *plan.Plan
	lanes    [numLanes]*binding // nil until a call is long enough to need the lane
	sprint   []move             // nil until the first lane's streams are open, and if the plan is not so simple
	examined bool               // for a sprint
	relays   bool               // the whole array passes through one rank after another
	scratch  int                // blocks
}

// A binding is a program on one lane.
type binding struct {
	steps []step
	ports []*port
}

// A step is a plan's step with all that can be worked out before the call.
type step struct {
	blocks []int
	slots  []int // of the blocks in Scratch, if the step uses it

	from    []plan.Place // a peer is replaced by its index in sources
	sources []*port
	stores  []plan.Place // the own buffers in To
	targets []target

	// home is the buffer that holds the result once the step is done, and sizer
	// one that knows the sizes of uneven blocks. Either may be nowhere.
	home, sizer plan.Place

	final, asks bool
	rewritten   bool // a later step writes this block of Output
}

const nowhere plan.Place = 0

// A target is a peer that a step sends to.
type target struct {
	*port
	source int // its index in the step's sources, or -1
}

// bind resolves the plan against a lane's ports.
func (p *program) bind(ports *ports) *binding {
	b := &binding{steps: make([]step, len(p.plan.Steps))}
	known := map[plan.Place]bool{}
	portOf := func(peer plan.Place) *port {
		port := ports.get(int(peer))
		if !known[peer] {
			known[peer], b.ports = true, append(b.ports, port)
		}
		return port
	}
	slots, written := map[int]int{}, map[int]bool{}
	for i, from := range slices.Backward(p.plan.Steps) {
		s := &b.steps[i]
		s.resolve(from, portOf)
		s.rewritten = len(s.blocks) == 1 && written[s.blocks[0]]
		usesScratch := slices.Contains(s.from, plan.Scratch) || slices.Contains(s.stores, plan.Scratch)
		for _, block := range s.blocks {
			written[block] = written[block] || slices.Contains(s.stores, plan.Output)
			if usesScratch {
				if _, ok := slots[block]; !ok {
					slots[block] = len(slots)
				}
				s.slots = append(s.slots, slots[block])
			}
		}
	}
	p.scratch = len(slots)
	return b
}

func (s *step) resolve(from plan.Step, portOf func(plan.Place) *port) {
	s.blocks, s.final, s.asks = from.Blocks, from.Final, from.Ask
	sourceOf := map[plan.Place]int{}
	for _, place := range from.From {
		if place.IsPeer() {
			s.sources = append(s.sources, portOf(place))
			sourceOf[place], place = len(s.sources), plan.Place(len(s.sources)-1)
		}
		s.from = append(s.from, place)
	}
	for _, place := range from.To {
		if place.IsPeer() {
			s.targets = append(s.targets, target{portOf(place), sourceOf[place] - 1})
		} else {
			s.stores = append(s.stores, place)
		}
	}
	switch {
	case len(s.from) == 1 && len(s.sources) == 0 && !s.final:
		s.home = s.from[0]
	case len(s.stores) > 0:
		s.home = s.stores[0]
	}
	for _, place := range slices.Concat(s.from, s.stores) {
		if place == plan.Input || place == plan.Output {
			s.sizer = place
		}
	}
}
