package mem

import (
	"cmp"
	"slices"
)

type extent struct{ start, end int }

// extents are the free stretches of a region: ascending, and never adjacent.
type extents []extent

// take removes size bytes from the first extent that has them.
func (e *extents) take(size int) (offset int, ok bool) {
	i := slices.IndexFunc(*e, func(x extent) bool { return x.end-x.start >= size })
	if i < 0 {
		return 0, false
	}
	x := &(*e)[i]
	offset = x.start
	if x.start += size; x.start == x.end {
		*e = slices.Delete(*e, i, i+1)
	}
	return offset, true
}

// put adds a stretch, merged with its neighbours.
func (e *extents) put(offset, size int) {
	list, merged := *e, extent{offset, offset + size}
	lo, _ := slices.BinarySearchFunc(list, offset, func(x extent, target int) int { return cmp.Compare(x.start, target) })
	hi := lo
	if lo > 0 && list[lo-1].end == merged.start {
		lo--
		merged.start = list[lo].start
	}
	if hi < len(list) && list[hi].start == merged.end {
		merged.end = list[hi].end
		hi++
	}
	*e = slices.Replace(list, lo, hi, merged)
}
