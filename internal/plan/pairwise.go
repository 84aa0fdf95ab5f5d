package plan

// Pairwise all-to-all takes n rounds. In each, a rank swaps blocks with its
// partner: the rank whose number and its own add up to the round, modulo n. A
// rank that is its own partner copies. It is slower to start than the direct
// algorithm, but stages one block instead of n-1, so its chunks stay large.

var pairwiseAllToAll = recipe{
	private: true,
	shape:   func(l *layout) Shape { return perRankFromEveryone(l, 1) },
	steps: func(b *builder) {
		b.expect(2 * b.ranks)
		for round := range b.ranks {
			if partner := wrap(round-b.rank, b.ranks); partner == b.rank {
				b.keepOwn()
			} else {
				b.give(b.one(partner), partner)
				b.take(b.one(partner), partner)
			}
		}
	},
	cost: func(e *estimate) {
		f := e.mesh(e.ranks)
		e.shift(f.near, 0, 1)
		e.shift(f.far, e.perHost, 1)
		e.pass(e.perHost, 2*e.ranks-1)
	},
}
