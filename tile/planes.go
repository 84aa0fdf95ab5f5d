package tile

import "math"

// spacing is the signals in 128 bytes: the pair of cache lines that a processor
// may fetch together.
const spacing = 16

// planes says where a board's signals lie.
//
// Each source rank has a plane, with a counter of arrivals for each of n tiles.
// The tiles form groups of about √n. A bell is a signal that is set to 1 to say
// "look here": each group has one, and so has each plane. The planes' bells come
// first, so that one wait covers them all:
//
//	plane bell 0 | plane bell 1 | … | counters 0, group bells 0 | counters 1, group bells 1 | …
//
// Each bar is at a multiple of spacing, so no two sources write to one cache
// line. The signals in the gaps stay zero.
type planes struct {
	sources, tiles    int
	groupSize, groups int
	stride            int // from one plane to the next
}

// A span is the signals from lo up to but not including hi.
type span struct{ lo, hi int }

func newPlanes(sources, tiles int) planes {
	groupSize := int(math.Sqrt(float64(tiles)))
	groups := ceilDiv(tiles, groupSize)
	return planes{sources, tiles, groupSize, groups, ceilDiv(tiles+groups, spacing) * spacing}
}

func (p planes) signals() int { return p.sources * (spacing + p.stride) }

func (p planes) planeBell(source int) int { return source * spacing }

func (p planes) counter(source, index int) int { return p.sources*spacing + source*p.stride + index }

func (p planes) groupBell(source, group int) int { return p.counter(source, p.tiles) + group }

func (p planes) planeBells() span { return span{0, p.planeBell(p.sources-1) + 1} }

func (p planes) groupBells(source int) span {
	return span{p.groupBell(source, 0), p.groupBell(source, p.groups)}
}

func (p planes) counters(source, group int) span {
	first := group * p.groupSize
	return span{p.counter(source, first), p.counter(source, min(first+p.groupSize, p.tiles))}
}
