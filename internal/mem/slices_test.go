package mem

import (
	"slices"
	"testing"
)

func TestSliceRelations(t *testing.T) {
	b := make([]byte, 10)
	for i, c := range []struct {
		a, b                  []byte
		same, overlap, within bool
	}{
		{b, b, true, true, true},
		{b[:4], b, true, true, true},
		{b, b[:4], true, true, false},
		{b[:5], b[5:], false, false, false},
		{b[:6], b[5:], false, true, false},
		{b[9:], b, false, true, true},
		{b[3:3], b, false, false, true},
		{b, nil, false, false, false},
	} {
		got := []bool{Same(c.a, c.b), Overlap(c.a, c.b), Overlap(c.b, c.a), Within(c.a, c.b)}
		if want := []bool{c.same, c.overlap, c.overlap, c.within}; !slices.Equal(got, want) {
			t.Errorf("case %d: got %v, want %v", i, got, want)
		}
	}
}

func TestErasedViewsShareMemory(t *testing.T) {
	words := []uint32{1, 2, 3}
	fill(Bytes(words[1:2]), 7)
	if got := Typed[uint32](Bytes(words), 2); !slices.Equal(got, []uint32{1, 0x07070707}) || &got[0] != &words[0] {
		t.Errorf("got %x", got)
	}
	parts := PartsOf([][]uint32{words[:2], nil, words[2:]})
	if parts.Len() != 3 || len(parts.At(0)) != 8 || len(parts.At(1)) != 0 || !Same(parts.At(2), Bytes(words)[8:]) {
		t.Errorf("%d parts: %v, %v, %v", parts.Len(), parts.At(0), parts.At(1), parts.At(2))
	}
}
