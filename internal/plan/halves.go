package plan

// A halves is an algorithm that comes as a reduce-scatter and its mirror image,
// an all-gather. One after the other they make an all-reduce in which every
// rank sends less than twice the array, however many ranks there are.
type halves struct {
	// In both, the member in seat i owns block own[i].
	reduce, spread func(b *builder, t team, own []int)

	shape func(*layout, Collective) Shape
	cost  func(*estimate) // of either half
}

// recipe returns the recipe for AllReduce, ReduceScatter or AllGather.
func (h halves) recipe(c Collective) *recipe {
	return &recipe{
		shape: func(l *layout) Shape { return h.shape(l, c) },
		steps: func(b *builder) {
			own := b.all()
			if c.PerRank() {
				own = b.line
			}
			if c == AllGather {
				b.keepOwn()
			} else {
				h.reduce(b, b.line, own)
			}
			if c != ReduceScatter {
				h.spread(b, b.line, own)
			}
		},
		cost: func(e *estimate) {
			h.cost(e)
			if c == AllReduce {
				h.cost(e)
			}
		},
	}
}

// joinWidth returns the Width for halves that need the given one. Where they
// meet, a step reduces a block and sends it on while the rank's last message may
// still be unread.
func joinWidth(c Collective, width int) int {
	if c == AllReduce {
		return max(width, 2)
	}
	return width
}
