package mem

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/goccl/goccl/internal/host"
	"github.com/goccl/goccl/internal/mem/memtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// alloc returns memory that lasts until the test ends.
func alloc(t *testing.T, size int) []byte {
	t.Helper()
	buf, err := Alloc(size)
	check(t, err)
	t.Cleanup(func() { check(t, Free(buf)) })
	return buf
}

func fill(buf []byte, value byte) { copy(buf, bytes.Repeat([]byte{value}, len(buf))) }

func filled(buf []byte, value byte) bool { return bytes.Count(buf, []byte{value}) == len(buf) }

func TestAllocIsZeroedAlignedAndApart(t *testing.T) {
	memtest.CheckLeaks(t)
	var earlier [][]byte
	for _, size := range []int{0, 0, 1, PageSize - 1, PageSize, PageSize + 1, 5 << 20, minChunk + 1, 1} {
		buf := alloc(t, size)
		if len(buf) != size || cap(buf) != size || address(buf)%4096 != 0 || !filled(buf, 0) {
			t.Errorf("Alloc(%d) has length %d and capacity %d at %#x, or is not zero", size, len(buf), cap(buf), address(buf))
		}
		for _, other := range earlier {
			if Same(buf, other) || Overlap(buf, other) {
				t.Errorf("Alloc(%d) runs into Alloc(%d)", size, len(other))
			}
		}
		earlier = append(earlier, buf)
	}
}

func TestFreedMemoryIsReusedZeroed(t *testing.T) {
	alloc(t, 1) // keeps the chunk
	first, err := Alloc(3 * PageSize)
	check(t, err)
	fill(first, 1)
	check(t, Free(first))
	if second := alloc(t, 3*PageSize); !Same(first, second) || !filled(second, 0) {
		t.Errorf("reused is %t, and zero is %t", Same(first, second), filled(second, 0))
	}
}

func TestFreeRefusesOtherSlices(t *testing.T) {
	live := alloc(t, 2*PageSize)
	freed, err := Alloc(1)
	check(t, err)
	check(t, Free(freed))
	for name, buf := range map[string][]byte{"nil": nil, "ordinary": make([]byte, 8), "inner": live[PageSize:], "freed": freed} {
		if err := Free(buf); !errors.Is(err, ErrNotAllocated) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOutOfMemoryIsAnError(t *testing.T) {
	memtest.CheckLeaks(t)
	sizes := []int{-1, math.MaxInt, math.MaxInt - PageSize}
	if host.FreeMemory() < math.MaxInt/2 {
		sizes = append(sizes, math.MaxInt/2)
	}
	for _, size := range sizes {
		if _, err := Alloc(size); err == nil || !strings.Contains(err.Error(), "out of memory") {
			t.Errorf("Alloc(%d): got %v", size, err)
		}
	}
}

func TestConcurrentAllocs(t *testing.T) {
	memtest.CheckLeaks(t)
	var wg sync.WaitGroup
	for id := range byte(4) {
		wg.Go(func() {
			for size := 1; size < 1<<20; size *= 3 {
				buf, err := Alloc(size)
				if err != nil {
					t.Error(err)
					return
				}
				zero := filled(buf, 0)
				if fill(buf, id+1); !zero || len(Lendable(buf).Bytes) != size || !filled(buf, id+1) || Free(buf) != nil {
					t.Errorf("%d bytes were not the caller's alone", size)
				}
			}
		})
	}
	wg.Wait()
}

func TestLendable(t *testing.T) {
	p := PageSize
	buf := alloc(t, 4*p+100)
	for _, c := range []struct{ lo, hi, wantLo, wantHi int }{
		{0, 4*p + 100, 0, 4*p + 100},
		{0, 4*p + 99, 0, 4 * p},
		{1, 4*p + 100, p, 4*p + 100},
		{p, 3 * p, p, 3 * p},
		{p - 1, 3*p + 1, p, 3 * p},
		{p + 1, 3*p - 1, 0, 0},
		{4*p + 1, 4*p + 100, 0, 0},
		{p, p, 0, 0},
	} {
		got, want := Lendable(buf[c.lo:c.hi]), buf[c.wantLo:c.wantHi]
		if len(got.Bytes) != len(want) || len(want) > 0 && (!Same(got.Bytes, want) || got.Region == nil) {
			t.Errorf("[%d:%d] lends %d bytes, want [%d:%d]", c.lo, c.hi, len(got.Bytes), c.wantLo, c.wantHi)
		}
	}
	if got := Lendable(make([]byte, 4*p)); got.Bytes != nil {
		t.Error("ordinary memory is lendable")
	}
}
