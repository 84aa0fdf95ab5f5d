package tile

import (
	"fmt"
	"math"
	"slices"
)

// MaxDims is the most dimensions that an array may have.
const MaxDims = 8

// A vec is an offset or an extent, by dimension.
type vec [MaxDims]int

// A Layout cuts an array into equal views, and each view into tiles. Along each
// dimension the last tile of a view may be ragged: shorter than the others.
//
// A tile's index is its view's number × TilesPerView + its number in that view.
// Layouts can be compared with ==. The zero Layout has no tiles.
type Layout struct {
	dims                          int
	array, view, tile             vec
	elements, views, tilesPerView int
}

// NewLayout returns the layout with the given shapes. They have the same number
// of dimensions, the view divides the array, and the tile fits in the view.
func NewLayout(array, view, tile []int) (Layout, error) {
	refuse := func(format string, args ...any) (Layout, error) {
		return Layout{}, invalidf("array %v, view %v, tile %v: %s", array, view, tile, fmt.Sprintf(format, args...))
	}
	l := Layout{dims: len(array), elements: 1, views: 1, tilesPerView: 1}
	if l.dims < 1 || l.dims > MaxDims || len(view) != l.dims || len(tile) != l.dims {
		return refuse("the shapes need the same number of dimensions, from 1 to %d", MaxDims)
	}
	for d := range l.dims {
		switch {
		case min(array[d], view[d], tile[d]) < 1:
			return refuse("dimension %d must be at least 1 in each", d)
		case array[d]%view[d] != 0:
			return refuse("the view does not divide the array in dimension %d", d)
		case tile[d] > view[d]:
			return refuse("the tile exceeds the view in dimension %d", d)
		case array[d] > math.MaxInt/l.elements:
			return refuse("the number of elements overflows an int")
		}
		l.array[d], l.view[d], l.tile[d] = array[d], view[d], tile[d]
		views, tiles := l.cuts(d)
		l.elements, l.views, l.tilesPerView = l.elements*array[d], l.views*views, l.tilesPerView*tiles
	}
	return l, nil
}

// Len returns the number of elements in the array.
func (l Layout) Len() int { return l.elements }

// Tiles returns the number of tiles in the array.
func (l Layout) Tiles() int { return l.views * l.tilesPerView }

// TilesPerView returns the number of tiles in each view.
func (l Layout) TilesPerView() int { return l.tilesPerView }

func (l Layout) String() string {
	return fmt.Sprintf("array %v, view %v, tile %v", l.array[:l.dims], l.view[:l.dims], l.tile[:l.dims])
}

// Index returns the index of the tile that holds the element at an offset.
func (l Layout) Index(offset ...int) (int, error) {
	if len(offset) != l.dims || l.dims == 0 {
		return 0, invalidf("offset %v has %d dimensions, and the array has %d", offset, len(offset), l.dims)
	}
	view, tile := 0, 0
	for d, at := range slices.Backward(offset) {
		if at < 0 || at >= l.array[d] {
			return 0, invalidf("offset %v is outside the array %v", offset, l.array[:l.dims])
		}
		views, tiles := l.cuts(d)
		view, tile = view*views+at/l.view[d], tile*tiles+at%l.view[d]/l.tile[d]
	}
	return view*l.tilesPerView + tile, nil
}

// Bounds returns the offset of a tile's first element in the array, and the
// tile's length along each dimension.
func (l Layout) Bounds(index int) (origin, extent []int, err error) {
	if err := l.check(index); err != nil {
		return nil, nil, err
	}
	origin, extent = make([]int, l.dims), make([]int, l.dims)
	l.locate(origin, extent, index)
	return origin, extent, nil
}

// locate is Bounds for a checked index, into the caller's slices.
func (l Layout) locate(origin, extent []int, index int) {
	view, tile := index/l.tilesPerView, index%l.tilesPerView
	for d := range l.dims {
		views, tiles := l.cuts(d)
		inView := tile % tiles * l.tile[d]
		origin[d], extent[d] = view%views*l.view[d]+inView, min(l.tile[d], l.view[d]-inView)
		view, tile = view/views, tile/tiles
	}
}

func (l Layout) check(index int) error {
	if index < 0 || index >= l.Tiles() {
		return invalidf("there is no tile %d among %d", index, l.Tiles())
	}
	return nil
}

// cuts returns the views in the array and the tiles in a view, along a dimension.
func (l Layout) cuts(d int) (views, tiles int) {
	return l.array[d] / l.view[d], ceilDiv(l.view[d], l.tile[d])
}

// ceilDiv divides positive numbers, rounding up.
func ceilDiv(a, b int) int { return (a-1)/b + 1 }
