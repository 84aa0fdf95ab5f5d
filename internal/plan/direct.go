package plan

// The direct algorithms take one round: every value goes straight from the rank
// that has it to each rank that needs it, and that rank folds all its operands
// at once. Nothing is faster for few ranks and few bytes.

var directAllReduce = recipe{
	ordered: true,
	shape:   wholeFromEveryone,
	steps: func(b *builder) {
		others := b.everyone().without(b.rank)
		b.share(b.all(), others...)
		b.fold(b.all(), others, true)
	},
	cost: costAllPairs,
}

var directScan = recipe{
	ordered: true,
	shape:   wholeFromEveryone,
	steps: func(b *builder) {
		ranks := b.everyone()
		before := ranks[:b.rank]
		b.share(b.all(), ranks[b.rank+1:]...)
		if b.collective == Scan {
			b.fold(b.all(), before, true)
		} else if b.rank > 0 {
			b.store(Step{Blocks: b.all(), From: b.places(nil, before...), Final: true})
		}
	},
	cost: costAllPairs,
}

var directBroadcast = recipe{
	shape: func(*layout) Shape { return Shape{Blocks: 1, Width: 1, Intake: 1} },
	steps: func(b *builder) { b.diverge(b.everyone(), dealOut(team{b.root}, b.all())) },
	cost: func(e *estimate) {
		e.fanOut(e.mesh(1), 1)
		e.pass(e.perHost, 1)
	},
}

var directReduce = recipe{
	ordered: true,
	shape:   wholeFromEveryone,
	steps:   func(b *builder) { b.converge(b.everyone(), dealOut(team{b.root}, b.all()), true) },
	cost: func(e *estimate) {
		e.fanIn(e.mesh(1), 1)
		e.pass(1, 1)
	},
}

var directReduceScatter = recipe{
	ordered: true,
	shape:   func(l *layout) Shape { return perRankFromEveryone(l, l.ranks-1) },
	steps:   func(b *builder) { b.converge(b.all(), dealOut(b.all(), b.all()), true) },
	cost:    costTranspose,
}

var directAllGather = recipe{
	shape: func(l *layout) Shape { return perRankFromEveryone(l, 1) },
	steps: func(b *builder) {
		b.keepOwn()
		b.diverge(b.all(), dealOut(b.all(), b.all()))
	},
	cost: func(e *estimate) {
		e.fanOut(e.mesh(e.ranks), 1)
		e.pass(e.perHost, e.ranks)
	},
}

var directAllToAll = recipe{
	private: true,
	shape:   func(l *layout) Shape { return perRankFromEveryone(l, l.ranks-1) },
	steps: func(b *builder) {
		b.expect(2 * b.ranks)
		b.eachPeer(+1, func(peer int) { b.give(b.one(peer), peer) })
		b.keepOwn()
		b.eachPeer(-1, func(peer int) { b.take(b.one(peer), peer) })
	},
	cost: func(e *estimate) {
		costTranspose(e)
		e.pass(e.perHost, e.ranks-1)
	},
}

var directGather = recipe{
	private: true,
	shape:   func(l *layout) Shape { return perRankFromEveryone(l, 1) },
	steps: func(b *builder) {
		if b.rank != b.root {
			b.give(b.one(b.rank), b.root)
			return
		}
		b.expect(b.ranks)
		b.keepOwn()
		b.eachPeer(+1, func(peer int) { b.take(b.one(peer), peer) })
	},
	cost: costRootServesAll,
}

// scatterWidth lets the root of a scatter work ahead of its receivers.
const scatterWidth = 4

var directScatter = recipe{
	private: true,
	shape: func(l *layout) Shape {
		return Shape{Blocks: l.ranks, Width: min(l.ranks-1, scatterWidth), Intake: 1}
	},
	steps: func(b *builder) {
		if b.rank != b.root {
			b.take(b.one(b.rank), b.root)
			return
		}
		b.expect(b.ranks)
		b.eachPeer(+1, func(peer int) { b.give(b.one(peer), peer) })
	},
	cost: costRootServesAll,
}

// eachPeer calls do for every other rank, going up or down from this one.
func (b *builder) eachPeer(direction int, do func(peer int)) {
	for distance := 1; distance < b.ranks; distance++ {
		do(wrap(b.rank+direction*distance, b.ranks))
	}
}

func wholeFromEveryone(l *layout) Shape { return Shape{Blocks: 1, Width: 1, Intake: l.ranks - 1} }

func perRankFromEveryone(l *layout, width int) Shape {
	return Shape{Blocks: l.ranks, Width: width, Intake: l.ranks - 1}
}

func costAllPairs(e *estimate) {
	e.fanIn(e.mesh(e.ranks), 1)
	e.pass(e.perHost, 2)
}

func costTranspose(e *estimate) {
	e.fanIn(e.mesh(e.ranks), 1)
	e.pass(e.perHost, e.ranks)
}

func costRootServesAll(e *estimate) {
	e.fanIn(e.mesh(1), 1)
	e.pass(1, e.ranks)
}
