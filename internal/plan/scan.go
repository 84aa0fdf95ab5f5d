package plan

// A rank's partial is the reduction of a stretch of ranks that ends with itself.
// In a chain, each rank extends the partial of the rank before it. In recursive
// doubling, all partials double in length each round, by way of the rank that is
// distance seats back. ExScan first moves every input up one rank, and is then
// a scan without rank 0.
//
// A partial that is sent on must not be Final, which is why most ranks conclude
// with a step of their own.

var chainScan = recipe{
	shape: func(*layout) Shape { return Shape{Blocks: 1, Width: 1, Intake: 1} },
	steps: func(b *builder) {
		t, seat := b.scanTeam()
		if seat < 0 {
			return
		}
		last := seat == len(t)-1
		b.fold(b.all(), t[max(seat-1, 0):seat], last)
		if !last {
			b.share(b.all(), t[seat+1])
			b.fold(b.all(), nil, true)
		}
	},
	cost: func(e *estimate) {
		costScan(e)
		e.tree(chainArity)
	},
}

var doublingScan = recipe{
	shape: func(l *layout) Shape { return Shape{Blocks: 1, Width: 1, Intake: ceilLog2(l.ranks)} },
	steps: func(b *builder) {
		t, seat := b.scanTeam()
		if seat < 0 {
			return
		}
		final := false
		for distance := 1; distance < len(t); distance *= 2 {
			if seat+distance < len(t) {
				b.share(b.all(), t[seat+distance])
			}
			if distance <= seat {
				final = 2*distance > seat && seat+2*distance >= len(t)
				b.fold(b.all(), []int{t[seat-distance]}, final)
			}
		}
		if !final {
			b.fold(b.all(), nil, true)
		}
	},
	cost: func(e *estimate) {
		costScan(e)
		for distance := 1; distance < e.ranks; distance *= 2 {
			e.shift(1, distance, 1)
			e.pass(e.perHost, 1)
		}
	},
}

// scanTeam returns the ranks that are left with an inclusive scan to do, and
// this rank's seat among them or -1. For ExScan it moves the inputs up first.
func (b *builder) scanTeam() (t team, seat int) {
	if b.collective == Scan {
		return b.everyone(), b.rank
	}
	if b.rank+1 < b.ranks {
		b.give(b.all(), b.rank+1)
	}
	if b.rank > 0 {
		b.take(b.all(), b.rank-1)
	}
	return b.everyone()[1:], b.rank - 1
}

// costScan adds the steps before and after the scan proper.
func costScan(e *estimate) {
	if e.collective == ExScan {
		e.shift(1, 1, 1)
	}
	e.pass(e.perHost, 2)
}
