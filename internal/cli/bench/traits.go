package bench

// traits are what bench knows of a collective, whatever its element type.
type traits struct {
	name           string
	rooted         bool
	outOfPlaceOnly bool
	roundTrip      bool // a call goes from rank 0 to rank 1 and back, and counts as two

	oneSided   bool
	streamed   bool // from --producers goroutines
	batched    bool // in batches of --batch
	besideCopy bool // a plain copy is measured too

	// folds says how many ranks, from rank 0 up, contribute to a rank's result.
	// It is nil unless the collective reduces.
	folds func(rank, ranks int) int
	// cut is nil unless the collective has a block per rank.
	cut cut
	// bus turns size over time into the traffic on a rank's link.
	bus func(ranks float64) float64
	// want lists what a call leaves in dst. It is nil if no data moves.
	want func(layout) []part
}

func (t traits) hasData() bool { return t.want != nil }
func (t traits) reduces() bool { return t.folds != nil }

func allRanks(_, ranks int) int  { return ranks }
func firstTwo(_, _ int) int      { return 2 }
func upToSelf(rank, _ int) int   { return rank + 1 }
func beforeSelf(rank, _ int) int { return rank }

// A link carries the whole buffer once, or the other ranks' blocks of it once
// or twice.
func once(float64) float64              { return 1 }
func others(ranks float64) float64      { return (ranks - 1) / ranks }
func othersTwice(ranks float64) float64 { return 2 * others(ranks) }

// A part is a span of dst, and where its contents come from: a rank's src, at
// the same place plus shift. A reduction's result stands in for rank 0's src.
type part struct {
	span
	from, shift int
}

func reduced(l layout) []part { return []part{{span: l.whole}} }

func reducedBlock(l layout) []part { return []part{{span: l.blocks[l.rank]}} }

func reducedPastFirst(l layout) []part { return only(l.rank > 0, reduced(l)) }

func fromRoot(l layout) []part { return only(l.rank != l.root, []part{{span: l.whole, from: l.root}}) }

func fromPrevious(l layout) []part { return []part{{span: l.whole, from: l.previous()}} }

func fromPartner(l layout) []part { return only(l.rank < 2, []part{{span: l.whole, from: 1 - l.rank}}) }

func fromOrigin(l layout) []part { return only(l.rank == target, fromPartner(l)) }

func fromTarget(l layout) []part { return only(l.rank == origin, fromPartner(l)) }

func reducedOnTarget(l layout) []part { return only(l.rank == target, reduced(l)) }

func scattered(l layout) []part { return []part{{span: l.blocks[l.rank], from: l.root}} }

func gathered(l layout) []part {
	parts := make([]part, l.ranks)
	for peer, block := range l.blocks {
		parts[peer] = part{span: block, from: peer}
	}
	return parts
}

func transposed(l layout) []part {
	parts := gathered(l)
	for peer, block := range l.blocks {
		parts[peer].shift = l.blocks[l.rank].start - block.start
	}
	return parts
}

func onRoot(want func(layout) []part) func(layout) []part {
	return func(l layout) []part { return only(l.rank == l.root, want(l)) }
}

func only(receives bool, parts []part) []part {
	if !receives {
		return nil
	}
	return parts
}
