package plan

// In a ring each member hears only from the one before it, prev, and speaks
// only to the one after it, next. Every block travels once round the ring,
// gathering operands on its way to its owner, or leaving copies on its way from
// there. The ring follows the line, so it enters and leaves each host once.

var ring = halves{
	reduce: func(b *builder, t team, own []int) {
		seat, n := t.seat(b.rank), len(t)
		prev, next := []int{t.at(seat - 1)}, t.at(seat+1)
		b.expect(n)
		for hop := 1; hop < n; hop++ {
			b.give(b.one(own[wrap(seat-hop, n)]), next)
			b.fold(b.one(own[wrap(seat-hop-1, n)]), prev, hop == n-1)
		}
	},
	spread: func(b *builder, t team, own []int) {
		seat, n := t.seat(b.rank), len(t)
		prev, next := t.at(seat-1), t.at(seat+1)
		b.expect(n)
		for hop := range n - 1 {
			b.share(b.one(own[wrap(seat-hop, n)]), next)
			b.take(b.one(own[wrap(seat-hop-1, n)]), prev)
		}
	},
	// A relay stages its block before it lets go of the one it got.
	shape: func(l *layout, _ Collective) Shape { return Shape{Blocks: l.ranks, Width: 2, Intake: 1} },
	cost: func(e *estimate) {
		e.shift(e.ranks-1, 1, 1)
		e.pass(e.perHost, e.ranks)
	},
}
