package launch

import (
	"fmt"
	"testing"
)

func TestSpread(t *testing.T) {
	domains := [][]int{{0, 4}, {1, 5}, {2, 6}, {3, 7}}
	for ranks, want := range map[int]string{
		1: "[[0 4]]",
		2: "[[0 4] [2 6]]",
		4: "[[0 4] [1 5] [2 6] [3 7]]",
		6: "[[0 4] [0 4] [1 5] [2 6] [2 6] [3 7]]",
	} {
		if got := fmt.Sprint(spread(ranks, domains)); got != want {
			t.Errorf("%d ranks get %s, want %s", ranks, got, want)
		}
	}
}
