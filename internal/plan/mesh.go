package plan

// In a mesh the members of a team talk straight to each other. Some members are
// owners, and each owner has a lot: the blocks that it reduces for the team, or
// that it hands out. Lots travel in waves of one block from each, so that no
// message needs packing and no link carries two messages at once.

// A deal gives lots to owners.
type deal struct {
	owners team
	lots   [][]int // by the owner's seat
}

// dealOut gives each owner one block.
func dealOut(owners team, blocks []int) deal {
	return deal{owners, cut(blocks, len(owners))}
}

// cut divides blocks into n lots of equal length.
func cut(blocks []int, n int) [][]int {
	lots, size := make([][]int, n), len(blocks)/n
	for i := range lots {
		lots[i] = blocks[i*size : (i+1)*size : (i+1)*size]
	}
	return lots
}

// waves returns the length of the longest lot, and of all lots together.
func (d deal) waves() (waves, blocks int) {
	for _, lot := range d.lots {
		waves, blocks = max(waves, len(lot)), blocks+len(lot)
	}
	return waves, blocks
}

// block returns what an owner has in a wave: one block or nil.
func (d deal) block(seat, wave int) []int {
	if seat < 0 || wave >= len(d.lots[seat]) {
		return nil
	}
	return d.lots[seat][wave : wave+1 : wave+1]
}

// visit calls do for the block of every other owner in a wave. Each owner
// starts with its neighbour, so that they do not all call on the same one.
func (d deal) visit(seat, wave int, do func(block []int, owner int)) {
	for i := range d.owners {
		other := (seat + 1 + i) % len(d.owners)
		if block := d.block(other, wave); block != nil && other != seat {
			do(block, d.owners[other])
		}
	}
}

// converge leaves each owner with the team's reduction of its lot.
func (b *builder) converge(t team, d deal, final bool) {
	seat, others := d.owners.seat(b.rank), t.without(b.rank)
	waves, blocks := d.waves()
	b.expect(blocks)
	for wave := range waves {
		d.visit(seat, wave, b.give)
		if block := d.block(seat, wave); block != nil {
			b.fold(block, others, final)
		}
	}
}

// diverge leaves every member with every owner's lot.
func (b *builder) diverge(t team, d deal) {
	seat, others := d.owners.seat(b.rank), t.without(b.rank)
	waves, blocks := d.waves()
	b.expect(blocks)
	for wave := range waves {
		if block := d.block(seat, wave); block != nil {
			b.share(block, others...)
		}
		d.visit(seat, wave, b.take)
	}
}

// consult completes a reduction and leaves it with every member. It is converge
// and diverge in one, as questions and answers. Each lot must be one block.
func (b *builder) consult(t team, d deal) {
	seat := d.owners.seat(b.rank)
	d.visit(seat, 0, b.ask)
	if seat >= 0 {
		others := t.without(b.rank)
		b.fold(d.lots[seat], others, true)
		b.share(d.lots[seat], others...)
	}
	d.visit(seat, 0, b.await)
}
