package tile_test

import (
	"math"
	"slices"
	"testing"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/tile"
)

func TestIndexAndBounds(t *testing.T) {
	if ragged.Len() != 120 || ragged.Tiles() != 36 || ragged.TilesPerView() != 6 {
		t.Errorf("got %d elements and %d tiles, %d per view; want 120, 36 and 6", ragged.Len(), ragged.Tiles(), ragged.TilesPerView())
	}
	for _, tc := range []struct {
		offset         []int
		index          int
		origin, extent []int
	}{
		{[]int{4, 3}, 5, []int{4, 3}, []int{1, 1}},
		{[]int{5, 0}, 6, []int{5, 0}, []int{2, 3}},
		{[]int{7, 4}, 19, []int{7, 4}, []int{2, 3}},
		{[]int{9, 11}, 35, []int{9, 11}, []int{1, 1}},
		{[]int{4, 2}, 2, []int{4, 0}, []int{1, 3}},
	} {
		if index, err := ragged.Index(tc.offset...); index != tc.index || err != nil {
			t.Errorf("Index(%v) = %d, %v; want %d", tc.offset, index, err, tc.index)
		}
		if origin, extent, err := ragged.Bounds(tc.index); !slices.Equal(origin, tc.origin) || !slices.Equal(extent, tc.extent) || err != nil {
			t.Errorf("Bounds(%d) = %v, %v, %v; want %v, %v", tc.index, origin, extent, err, tc.origin, tc.extent)
		}
	}
}

func TestBadShapes(t *testing.T) {
	nine := slices.Repeat([]int{1}, 9)
	for _, tc := range []struct {
		array, view, tile []int
		want              string
	}{
		{nil, nil, nil, "from 1 to 8"},
		{nine, nine, nine, "from 1 to 8"},
		{[]int{4, 4}, []int{4}, []int{1, 1}, "same number of dimensions"},
		{[]int{4, 4}, []int{4, 4}, []int{1}, "same number of dimensions"},
		{[]int{4, 4}, []int{4, 0}, []int{1, 1}, "dimension 1 must be at least 1"},
		{[]int{4}, []int{4}, []int{-1}, "dimension 0 must be at least 1"},
		{[]int{10}, []int{4}, []int{2}, "array [10], view [4], tile [2]: the view does not divide"},
		{[]int{8}, []int{4}, []int{5}, "the tile exceeds the view"},
		{[]int{math.MaxInt, 2}, []int{1, 1}, []int{1, 1}, "overflows"},
	} {
		_, err := tile.NewLayout(tc.array, tc.view, tc.tile)
		expect(t, err, goccl.ErrInvalid, tc.want)
	}
}

func TestBadOffsets(t *testing.T) {
	for want, offset := range map[string][]int{
		"has 1 dimensions, and the array has 2": {1},
		"[10 0] is outside the array [10 12]":   {10, 0},
		"[0 -1] is outside":                     {0, -1},
	} {
		_, err := ragged.Index(offset...)
		expect(t, err, goccl.ErrInvalid, want)
	}
	for want, index := range map[string]int{"no tile -1": -1, "no tile 36 among 36": 36} {
		_, _, err := ragged.Bounds(index)
		expect(t, err, goccl.ErrInvalid, want)
	}
}
