package mem

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// stretches returns the runs of units that are not used.
func stretches(used []bool) (list extents) {
	for i, taken := range used {
		switch {
		case taken:
		case i > 0 && !used[i-1]:
			list[len(list)-1].end++
		default:
			list = append(list, extent{i, i + 1})
		}
	}
	return list
}

func TestExtentsMatchABitmap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		used := make([]bool, 40)
		free := extents{{0, len(used)}}
		var live []extent
		mark := func(x extent, taken bool) { copy(used[x.start:], slices.Repeat([]bool{taken}, x.end-x.start)) }
		t.Repeat(map[string]func(*rapid.T){
			"take": func(t *rapid.T) {
				size, first := rapid.IntRange(1, 12).Draw(t, "size"), -1
				for at := len(used) - size; at >= 0; at-- {
					if !slices.Contains(used[at:at+size], true) {
						first = at
					}
				}
				offset, ok := free.take(size)
				if ok != (first >= 0) || ok && offset != first {
					t.Fatalf("got %d, %t; the first fit is at %d", offset, ok, first)
				}
				if ok {
					live = append(live, extent{offset, offset + size})
					mark(live[len(live)-1], true)
				}
			},
			"put": func(t *rapid.T) {
				if len(live) == 0 {
					t.Skip()
				}
				i := rapid.IntRange(0, len(live)-1).Draw(t, "which")
				free.put(live[i].start, live[i].end-live[i].start)
				mark(live[i], false)
				live = slices.Delete(live, i, i+1)
			},
			"": func(t *rapid.T) {
				if want := stretches(used); !slices.Equal(free, want) {
					t.Fatalf("free are %v, want %v", free, want)
				}
			},
		})
	})
}
