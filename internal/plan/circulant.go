package plan

import "slices"

// The circulant algorithm (Träff) reduce-scatters in ⌈log₂n⌉ rounds for any n,
// sending no block twice. A member lists the blocks by how far ahead of it
// their owners sit, and starts out with all n of them. Each round cuts the
// number it holds to skip, the larger half: it sends the rest to the member skip
// seats ahead, for whom they are the first in the list, and folds what comes
// from skip seats behind into its own first blocks. The all-gather runs the
// rounds backwards.

var circulant = halves{
	reduce: func(b *builder, t team, own []int) {
		seat := t.seat(b.rank)
		ahead := team(own).from(own[seat])
		for _, r := range circulantRounds(len(t)) {
			b.give(ahead[r.skip:r.held], t.at(seat+r.skip))
			b.fold(ahead[:r.held-r.skip], []int{t.at(seat - r.skip)}, r.skip == 1)
		}
	},
	spread: func(b *builder, t team, own []int) {
		seat := t.seat(b.rank)
		ahead := team(own).from(own[seat])
		for _, r := range slices.Backward(circulantRounds(len(t))) {
			b.share(ahead[:r.held-r.skip], t.at(seat-r.skip))
			b.take(ahead[r.skip:r.held], t.at(seat+r.skip))
		}
	},
	shape: func(l *layout, c Collective) Shape {
		s := Shape{Blocks: l.ranks, Width: joinWidth(c, l.ranks/2), Intake: l.ranks - 1}
		switch c {
		case ReduceScatter:
			s.Width = ceilDiv(l.ranks, 2) // of Scratch
		case AllReduce:
			s.Intake *= 2 // the halves hear from opposite sides
		}
		return s
	},
	cost: func(e *estimate) {
		for _, r := range circulantRounds(e.ranks) {
			e.shift(1, r.skip, r.held-r.skip)
			e.sendAndReceive(r.held - r.skip)
		}
	},
}

type circulantRound struct{ held, skip int }

func circulantRounds(n int) []circulantRound {
	var rounds []circulantRound
	for held := n; held > 1; held = ceilDiv(held, 2) {
		rounds = append(rounds, circulantRound{held, ceilDiv(held, 2)})
	}
	return rounds
}
