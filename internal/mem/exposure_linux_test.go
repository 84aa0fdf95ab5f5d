package mem

import (
	"bytes"
	"os"
	"testing"
)

func countMappings(t *testing.T) int {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Count(maps, []byte("\n"))
}

// Between one exposure and the next comes a peer's, which is unmapped later.
func TestRetiredExposuresDoNotUseUpMappings(t *testing.T) {
	const exposures = 1000
	before := countMappings(t)
	var peers []*Mapping
	for range exposures {
		r, err := NewExposure(2 * PageSize)
		if err != nil {
			t.Fatal(err)
		}
		m, err := Map(r.ID, r.Fd())
		if err != nil {
			t.Fatal(err)
		}
		if r.Bytes()[PageSize] = 1; m.Bytes[PageSize] != 1 {
			t.Fatal("the peer does not see the exposure")
		}
		peers = append(peers, m)
		r.Unshare()
		r.Retire()
	}
	for _, m := range peers {
		m.Release()
	}
	if grown := countMappings(t) - before; grown > exposures/10 {
		t.Errorf("%d retired exposures left %d mappings", exposures, grown)
	}
}
