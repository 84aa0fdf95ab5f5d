package mem

import (
	"math"
	"testing"

	"github.com/goccl/goccl/internal/mem/memtest"
)

func newArena(t *testing.T, size int) *Arena {
	a, err := NewArena(size)
	check(t, err)
	t.Cleanup(a.Close)
	return a
}

func TestArenaHandsOutWholePages(t *testing.T) {
	memtest.CheckLeaks(t)
	a := newArena(t, 4*PageSize)
	for _, c := range []struct{ size, page int }{
		{1, 0}, {3*PageSize + 1, -1}, {math.MaxInt, -1}, {PageSize + 1, 1}, {PageSize, 3}, {1, -1},
	} {
		span, err := a.Take(c.size)
		if (err != nil) != (c.page < 0) {
			t.Fatalf("Take(%d): %v", c.size, err)
		}
		if err != nil {
			continue
		}
		check(t, span.Commit())
		if span.Offset() != c.page*PageSize || cap(span.Bytes) != c.size || !filled(span.Bytes, 0) {
			t.Errorf("Take(%d) gave %d bytes at %d, want zeros on page %d", c.size, cap(span.Bytes), span.Offset(), c.page)
		}
	}
}

func TestClosedArenaGivesNothing(t *testing.T) {
	a := newArena(t, 2*PageSize)
	span, err := a.Take(1)
	check(t, err)
	a.Close()
	if _, err := a.Take(1); err == nil || !span.Region.Closed() {
		t.Errorf("Take gave %v, and Closed %t", err, span.Region.Closed())
	}
}
