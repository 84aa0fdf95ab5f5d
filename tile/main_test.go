package tile_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/tile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	ragged = must(tile.NewLayout([]int{10, 12}, []int{5, 4}, []int{2, 3}))
	// many has 100,000 tiles of one element, whose index is its offset.
	many = must(tile.NewLayout([]int{100_000}, []int{1000}, []int{1}))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func transports() []string {
	if runtime.GOOS != "linux" {
		return []string{"tcp"}
	}
	return []string{"shm", "tcp"}
}

// A rank has a board, and a window that holds the array.
type rank struct {
	*goccl.Comm
	board  *tile.Board
	window *goccl.Window[int]
}

type rankFunc = func(context.Context, rank) error

// job runs n ranks that must succeed, with a timeout that turns a hang into a failure.
func job(tb testing.TB, transport string, n int, layout tile.Layout, fn rankFunc) {
	tb.Helper()
	err := goccl.Local(tb.Context(), n, func(ctx context.Context, c *goccl.Comm) (err error) {
		r := rank{Comm: c}
		if r.board, err = tile.NewBoard(ctx, c, "board", layout); err != nil {
			return err
		}
		if r.window, err = goccl.NewWindow[int](ctx, c, "array", layout.Len()); err != nil {
			return err
		}
		if err := fn(ctx, r); err != nil {
			return err
		}
		return r.board.Close(ctx)
	}, goccl.WithTransport(transport), goccl.WithTimeout(time.Minute))
	if err != nil {
		tb.Fatal(err)
	}
}

func onEachTransport(t *testing.T, n int, layout tile.Layout, fn rankFunc) {
	t.Helper()
	for _, name := range transports() {
		t.Run(name, func(t *testing.T) { job(t, name, n, layout, fn) })
	}
}

func expect(t *testing.T, err, kind error, phrase string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got error %v, want %q with %q", err, kind, phrase)
	}
}

// expectNoArrival checks that Next waits until its context ends.
func (r rank) expectNoArrival(ctx context.Context, t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	defer cancel()
	_, err := r.board.Next(ctx)
	expect(t, err, context.DeadlineExceeded, "")
}
