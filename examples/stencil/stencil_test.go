package main

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/goccl/goccl"
)

// serial is the same physics without blocks or halos. A map gives the zeros
// beyond the walls.
func serial(cfg config) map[vec]float64 {
	now := map[vec]float64{}
	for p := range (box{hi: cfg.cells}).points() {
		now[p] = firstHeat(cfg.cells, p)
	}
	for range cfg.steps {
		next := maps.Clone(now)
		for p := range now {
			for axis, side := range sides {
				q := p
				q[axis] += side
				next[p] += now[q]
			}
			next[p] /= 7
		}
		now = next
	}
	return now
}

// parallel returns all ranks' cells, and what the job printed.
func parallel(t *testing.T, ranks int, cfg config) (map[vec]float64, string) {
	t.Helper()
	var out strings.Builder
	blocks := make([]*block, ranks)
	err := goccl.Local(t.Context(), ranks, func(ctx context.Context, c *goccl.Comm) (err error) {
		blocks[c.Rank()], err = simulate(ctx, c, cfg, &out)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	cells := map[vec]float64{}
	for _, b := range blocks {
		for p := range b.own.points() {
			cells[p] += b.now[b.stored.index(p)] // a cell with two owners comes out wrong
		}
	}
	return cells, out.String()
}

func TestMatchesSerial(t *testing.T) {
	for _, tc := range []struct {
		name        string
		ranks       int
		cells, grid vec
	}{
		{"alone", 1, vec{5, 6, 7}, vec{1, 1, 1}},
		{"faces over 4 KiB", 2, vec{23, 24, 23}, vec{1, 2, 1}},
		{"prime", 5, vec{4, 5, 13}, vec{1, 1, 5}},
		{"three axes", 12, vec{11, 7, 8}, vec{3, 2, 2}},
		{"no interior", 8, vec{2, 2, 2}, vec{2, 2, 2}},
		{"unused ranks", 5, vec{2, 1, 2}, vec{2, 1, 2}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			cfg := config{tc.cells, 4}
			want := serial(cfg)
			got, out := parallel(t, tc.ranks, cfg)
			if !maps.Equal(got, want) {
				t.Error("the cells differ from the serial result")
			}
			heat := 0.0
			for p := range (box{hi: cfg.cells}).points() {
				heat += want[p]
			}
			first, last := fmt.Sprintf("cells %v, ranks %v\n", tc.cells, tc.grid), fmt.Sprintf("step    4  heat %.6g\n", heat)
			if !strings.HasPrefix(out, first) || !strings.HasSuffix(out, last) {
				t.Errorf("got\n%swant\n%s...\n%s", out, first, last)
			}
		})
	}
}

func TestBadFlags(t *testing.T) {
	for cfg, want := range map[config]string{
		{vec{4, 0, 4}, 1}:            "the box has 4x0x4 cells",
		{vec{4, 4, maxCells + 1}, 1}: "want 1 to 65536 along each axis",
		{vec{4, 4, 4}, 0}:            "-steps is 0",
	} {
		if err := run(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}
