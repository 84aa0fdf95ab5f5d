package tile_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/tile"
)

// shuffled returns the indices of many's tiles in a random order.
func shuffled() []int { return rand.New(rand.NewPCG(1, 2)).Perm(many.Tiles()) }

// Rank 0 watches, and the others take turns through the shuffled tiles.
func TestNextHandsOutEachTileOnce(t *testing.T) {
	order := shuffled()
	sender := make([]int, len(order))
	for i, index := range order {
		sender[index] = 1 + i%2
	}
	onEachTransport(t, 3, many, func(ctx context.Context, r rank) error {
		if r.Rank() != 0 {
			for i := r.Rank() - 1; i < len(order); i += 2 {
				if _, err := tile.StartPut(ctx, r.board, r.window, 0, order[i], order[i:i+1]); err != nil {
					return err
				}
			}
			return nil
		}
		seen := make([]bool, len(order))
		for range order {
			a, err := r.board.Next(ctx)
			if err != nil {
				return err
			}
			if got := r.window.Local()[a.Index]; seen[a.Index] || a.Source != sender[a.Index] || got != a.Index {
				return fmt.Errorf("%+v holds %d, is from rank %d, and was seen before: %v", a, got, sender[a.Index], seen[a.Index])
			}
			seen[a.Index] = true
		}
		r.expectNoArrival(ctx, t)
		return nil
	})
}

// bounce sends tiles from rank 0 to rank 1 and back, a burst at a time, and
// starts over when it has sent all of order.
func bounce(ctx context.Context, r rank, order []int, tiles, burst int) error {
	for done := 0; done < tiles; done += burst {
		batch := order[done%len(order):][:min(burst, tiles-done)]
		for source := range 2 {
			for i, index := range batch {
				if source == r.Rank() {
					if _, err := tile.StartPut(ctx, r.board, r.window, 1-source, index, batch[i:i+1]); err != nil {
						return err
					}
				} else if a, err := r.board.Next(ctx); err != nil {
					return err
				} else if burst == 1 && a.Index != index {
					return fmt.Errorf("got %+v, want tile %d", a, index)
				}
			}
		}
	}
	return nil
}

// With one tile under way at a time, no later tile makes up for a missed bell.
func TestNextMissesNoLoneTile(t *testing.T) {
	order := shuffled()[:100]
	onEachTransport(t, 2, many, func(ctx context.Context, r rank) error { return bounce(ctx, r, order, 300, 1) })
}

func TestArrivalsAddUp(t *testing.T) {
	onEachTransport(t, 1, ragged, func(ctx context.Context, r rank) error {
		r.expectNoArrival(ctx, t)
		for range 3 {
			if err := r.window.PutValue(ctx, 0, 119, 1, must(r.board.Notify(35))...); err != nil {
				return err
			}
		}
		if err := r.board.Wait(ctx, 0, 35); err != nil {
			return err
		}
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		for range 2 {
			_, err := r.board.Next(cancelled)
			expect(t, err, context.Canceled, "")
			if a, err := r.board.Next(ctx); a.Index != 35 || err != nil {
				t.Errorf("got %+v, %v; want tile 35", a, err)
			}
		}
		r.expectNoArrival(ctx, t)
		return nil
	})
}

func TestOneWatcherUntilClose(t *testing.T) {
	onEachTransport(t, 1, ragged, func(ctx context.Context, r rank) error {
		errs := make(chan error)
		for range 2 {
			go func() {
				_, err := r.board.Next(ctx)
				errs <- err
			}()
		}
		expect(t, <-errs, goccl.ErrInvalid, "another goroutine is in Next")
		err := r.board.Close(ctx)
		expect(t, <-errs, goccl.ErrClosed, "")
		return err
	})
}

// An operation is one tile's round trip, on boards of 100,000 tiles.
func BenchmarkNext(b *testing.B) {
	order := shuffled()
	for _, transport := range transports() {
		for _, burst := range []int{1, len(order)} {
			b.Run(fmt.Sprintf("%s/burst=%d", transport, burst), func(b *testing.B) {
				b.ReportAllocs()
				job(b, transport, 2, many, func(ctx context.Context, r rank) error {
					if r.Rank() == 0 {
						b.ResetTimer()
						defer b.StopTimer()
					}
					return bounce(ctx, r, order, b.N, burst)
				})
			})
		}
	}
}
