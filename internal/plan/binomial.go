package plan

import "slices"

// Gather and scatter use a binomial tree, whose top is the root in seat 0. The
// subtree of any other seat is the next span seats, itself included, where span
// is the lowest set bit of the seat's number. Its parent sits span seats before
// it, and its children 1, 2, 4, ... seats after it. A message holds the blocks
// of a whole subtree, so the root handles ⌈log₂n⌉ of them instead of n-1.

var treeGather = recipe{
	shape: func(l *layout) Shape { return Shape{Blocks: l.ranks, Width: l.ranks / 2, Intake: l.ranks - 1} },
	steps: func(b *builder) {
		t := b.line.from(b.root)
		seat := t.seat(b.rank)
		b.keepOwn()
		for _, child := range t.subtrees(seat) {
			b.take(child, child[0])
		}
		if seat > 0 {
			b.give(t.subtree(seat), t[seat-t.span(seat)])
		}
	},
	cost: costBinomial,
}

var treeScatter = recipe{
	shape: func(l *layout) Shape { return Shape{Blocks: l.ranks, Width: l.ranks / 2, Intake: l.ranks / 2} },
	steps: func(b *builder) {
		t := b.line.from(b.root)
		seat := t.seat(b.rank)
		if seat > 0 {
			b.take(t.subtree(seat), t[seat-t.span(seat)])
		}
		for _, child := range slices.Backward(t.subtrees(seat)) {
			b.give(child, child[0])
		}
	},
	cost: costBinomial,
}

func (t team) span(seat int) int {
	if seat == 0 {
		return len(t)
	}
	return seat & -seat
}

func (t team) subtree(seat int) team { return t[seat:min(seat+t.span(seat), len(t))] }

// subtrees returns those of a seat's children, nearest first.
func (t team) subtrees(seat int) []team {
	var list []team
	for distance := 1; distance < len(t.subtree(seat)); distance *= 2 {
		list = append(list, t.subtree(seat+distance))
	}
	return list
}

func costBinomial(e *estimate) {
	for distance := 1; distance < e.ranks; distance *= 2 {
		far, blocks := e.far(distance >= e.perHost), min(distance, e.ranks-distance)
		active := ceilDiv(e.perHost, 2*distance)
		e.rounds(far, 1)
		e.talk(far, active, 1, blocks)
		e.pass(active, 2*blocks)
	}
	e.pass(1, 1)
}
