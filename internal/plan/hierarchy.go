package plan

import "slices"

// The collectives over the hierarchy of lanes; see lanes.go for the words.

var hierarchicalAllReduce = hierarchical(AllReduce, func(b *builder, h hierarchy) {
	stages, _ := h.stages(b.rank)
	lower := stages[:min(len(stages), len(h.tiers)-1)]
	for _, s := range lower {
		b.converge(s.team, s.deal, false)
	}
	for _, top := range stages[len(lower):] {
		b.consult(top.team, top.deal)
	}
	for _, s := range slices.Backward(lower) {
		b.diverge(s.team, s.deal)
	}
})

var hierarchicalReduceScatter = hierarchical(ReduceScatter, func(b *builder, h hierarchy) {
	stages, held := h.stages(b.rank)
	b.expect(mostSteps(stages, held))
	for level, s := range stages {
		b.converge(s.team, s.deal, level == len(h.tiers)-1)
	}
	for _, stray := range held {
		if stray != b.rank {
			b.give(b.one(stray), stray)
		}
	}
	if held == nil {
		b.take(b.one(b.rank), h.standIn(b.rank))
	}
})

var hierarchicalAllGather = hierarchical(AllGather, func(b *builder, h hierarchy) {
	stages, held := h.stages(b.rank)
	b.expect(mostSteps(stages, held))
	for _, stray := range held {
		if stray != b.rank {
			b.take(b.one(stray), stray)
		}
	}
	b.keepOwn()
	if held == nil {
		b.give(b.one(b.rank), h.standIn(b.rank))
	}
	for _, s := range slices.Backward(stages) {
		b.diverge(s.team, s.deal)
	}
})

// mostSteps bounds the steps of a rank's meshes, and those for strays.
func mostSteps(stages []stage, held []int) int {
	steps := len(held) + 1
	for _, s := range stages {
		_, blocks := s.waves()
		steps += blocks
	}
	return steps
}

func hierarchical(c Collective, steps func(*builder, hierarchy)) recipe {
	return recipe{
		shape: func(l *layout) Shape { return newHierarchy(l, c).shape(c) },
		steps: func(b *builder) { steps(b, newHierarchy(b.layout, c)) },
		cost:  func(e *estimate) { newHierarchy(e.layout, c).cost(e) },
	}
}

func (h hierarchy) shape(c Collective) Shape {
	s := Shape{Blocks: h.blocks, Width: max(slices.Max(h.lanes), 2)}
	standsFor := 1
	for level, t := range h.tiers {
		_, most := t.sizes()
		s.Intake += most - 1
		standsFor *= ceilDiv(most, h.lanes[level])
	}
	switch c {
	case AllGather:
		s.Width = 2
		s.Intake += standsFor - 1
	case ReduceScatter:
		s.Intake += min(standsFor-1, 1)
		if first := h.tiers[0]; len(h.tiers) > 1 {
			scratch := 0 // the first lane's lot, which is the longest
			for group := range first.groups() {
				scratch += ceilDiv(first.size(group), h.lanes[0])
			}
			s.Width = max(s.Width, scratch)
		}
	}
	s.Intake = min(s.Intake, h.ranks-1)
	return s
}

func (h hierarchy) cost(e *estimate) {
	active, held := h.perHost, h.blocks
	for level, t := range h.tiers {
		_, most := t.sizes()
		waves := ceilDiv(held, h.lanes[level])
		e.pass(active, held)
		if t.local {
			active = ceilDiv(active*h.lanes[level], most)
		}
		f := fan{active: active, near: most - 1}
		if e.far(!t.local) {
			f.near, f.far = 0, most-1
		}
		if e.collective != AllGather {
			e.fanIn(f, waves)
		}
		if e.collective != ReduceScatter {
			e.fanOut(f, waves)
		}
		if e.collective == AllReduce {
			e.pass(active, held-waves)
		}
		held = waves
	}
	if h.perRank && product(h.lanes...) < h.ranks {
		e.hops(e.far(false), e.stripes, held) // between strays and their stand-ins
	}
}
