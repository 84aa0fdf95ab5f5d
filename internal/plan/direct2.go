package plan

// The two-phase direct algorithms cut the array into one block per owner. In
// the first phase an owner gets its block from every rank that has a part in
// it, and in the second it passes the result to every rank that wants it. So
// each block is reduced once, for one more round. A star has a single owner,
// and needs only a link per rank.

// maxOwners spares a large job the links between all pairs of its ranks.
const maxOwners = 32

var (
	direct2AllReduce = allReduceByOwners(maxOwners)
	starAllReduce    = allReduceByOwners(1)
)

func allReduceByOwners(limit int) recipe {
	return recipe{
		ordered: true,
		shape:   func(l *layout) Shape { return ownersShape(l, limit) },
		steps:   func(b *builder) { b.consult(b.everyone(), b.dealAmong(b.line)) },
		cost: func(e *estimate) {
			m := e.mesh(e.Blocks)
			e.fanIn(m, 1)
			e.fanOut(m, 1)
			e.pass(e.perHost, 2*e.Blocks-1)
		},
	}
}

var direct2Reduce = recipe{
	ordered: true,
	shape:   func(l *layout) Shape { return ownersShape(l, maxOwners) },
	steps: func(b *builder) {
		d := b.dealAmong(b.line)
		seat := d.owners.seat(b.rank)
		if b.rank != b.root {
			b.converge(b.everyone(), d, true)
			if seat >= 0 {
				b.give(d.lots[seat], b.root)
			}
			return
		}
		d.visit(seat, 0, b.ask)
		if seat >= 0 {
			b.fold(d.lots[seat], b.everyone().without(b.rank), true)
		}
		d.visit(seat, 0, b.await)
	},
	cost: func(e *estimate) {
		e.fanIn(e.mesh(e.Blocks), 1)
		e.pass(e.perHost, e.Blocks+1)
		e.fanIn(e.mesh(1).among(e.Blocks), 1)
		e.pass(1, e.Blocks-1)
	},
}

// The root of a broadcast owns nothing, so that it sends the array only once.
var direct2Broadcast = recipe{
	shape: func(l *layout) Shape {
		owners := min(l.ranks-1, maxOwners)
		return Shape{Blocks: owners, Width: min(owners, scatterWidth), Intake: owners}
	},
	steps: func(b *builder) {
		receivers := b.line.without(b.root)
		d := b.dealAmong(receivers)
		if b.rank == b.root {
			d.visit(-1, 0, b.give)
			return
		}
		if seat := d.owners.seat(b.rank); seat >= 0 {
			b.take(d.lots[seat], b.root)
		}
		b.diverge(receivers, d)
	},
	cost: func(e *estimate) {
		e.fanIn(e.mesh(1).among(e.Blocks+1), 1)
		e.fanOut(e.mesh(e.Blocks), 1)
		e.pass(e.perHost, e.Blocks)
	},
}

func ownersShape(l *layout, limit int) Shape {
	owners := min(l.ranks, limit)
	return Shape{Blocks: owners, Width: owners, Intake: l.ranks - 1}
}

// dealAmong gives each block an owner, spreading them evenly over the hosts.
func (b *builder) dealAmong(candidates team) deal {
	return dealOut(candidates.spaced(len(b.all())), b.all())
}
