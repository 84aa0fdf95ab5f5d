package tile_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/tile"
)

// Put places a tile by Bounds, and the test by Index, so each checks the other.
func TestPutAndWaitOverRounds(t *testing.T) {
	layout := must(tile.NewLayout([]int{10, 4, 6}, []int{5, 4, 3}, []int{2, 3, 2}))
	places := make([][]int, layout.Tiles()) // of each tile's elements in the window
	for i := range layout.Len() {
		index := must(layout.Index(i%10, i/10%4, i/40))
		places[index] = append(places[index], i)
	}
	onEachTransport(t, 3, layout, func(ctx context.Context, r rank) error {
		for round := 1; round <= 10; round++ {
			value := func(place int) int { return 1000*round + place }
			for index := range places {
				var src []int
				for _, place := range places[index] {
					src = append(src, value(place))
				}
				if err := tile.Put(ctx, r.board, r.window, (r.Rank()+round)%3, index, src); err != nil {
					return err
				}
			}
			for index := range slices.Backward(places) {
				if err := r.board.Wait(ctx, (r.Rank()+2*round)%3, index); err != nil {
					return err
				}
				for _, place := range places[index] {
					if got := r.window.Local()[place]; got != value(place) {
						return fmt.Errorf("element %d is %d, want %d", place, got, value(place))
					}
				}
			}
			if err := r.Barrier(ctx); err != nil {
				return err
			}
		}
		r.expectNoArrival(ctx, t)
		return nil
	})
}

func TestBadArguments(t *testing.T) {
	onEachTransport(t, 2, ragged, func(ctx context.Context, r rank) error {
		short, err := goccl.NewWindow[int](ctx, r.Comm, "short", ragged.Len()-1)
		if err != nil {
			return err
		}
		src := []int{1, 2, 3, 4, 5, 6}
		_, badNotify := r.board.Notify(-1)
		_, noTiles := tile.NewBoard(ctx, r.Comm, "empty", tile.Layout{})
		for want, err := range map[string]error{
			"no rank 2 among 2":                    tile.Put(ctx, r.board, r.window, 2, 0, src),
			"no tile 36 among 36":                  tile.Put(ctx, r.board, r.window, 0, 36, src),
			"tile 2 has 3 elements, and src has 6": tile.Put(ctx, r.board, r.window, 0, 2, src),
			"rank 1's window has 119":              tile.Put(ctx, r.board, short, 1, 0, src),
			"no rank -1":                           r.board.Wait(ctx, -1, 0),
			"no tile 40":                           r.board.Wait(ctx, 0, 40),
			"no tile -1":                           badNotify,
			"the layout has 0 tiles":               noTiles,
		} {
			expect(t, err, goccl.ErrInvalid, want)
		}
		_, err = tile.NewBoard(ctx, r.Comm, "other", []tile.Layout{ragged, many}[r.Rank()])
		expect(t, err, goccl.ErrMismatch, "rank 1 has array [100000], view [1000], tile [1]")

		r.expectNoArrival(ctx, t)
		if slices.Max(r.window.Local()) != 0 || slices.Max(short.Local()) != 0 {
			t.Error("a refused put wrote to a window")
		}
		return nil
	})
}
