package plan

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccl/goccl/topo"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

func TestTranscripts(t *testing.T) {
	for _, tc := range []struct {
		collective Collective
		algorithm  Algorithm
		graph      *topo.Graph
		root       int
	}{
		{AllReduce, Direct2, packed(3, 3), 0},
		{AllReduce, Ring, interleaved(4, 2), 0},
		{AllReduce, RHD, packed(6, 6), 0},
		{AllReduce, Hierarchical, sized(2, 3), 0},
		{ReduceScatter, Circulant, packed(5, 5), 0},
		{Broadcast, Hierarchical, racked(12, 2), 5},
		{AllToAll, Pairwise, packed(3, 3), 0},
		{ExScan, Doubling, packed(5, 5), 0},
	} {
		name := strings.ToLower(fmt.Sprint(tc.collective, "-", tc.algorithm))
		t.Run(name, func(t *testing.T) {
			got, path := transcript(tc.collective, tc.algorithm, tc.graph, tc.root), filepath.Join("testdata", name+".txt")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if got != string(want) {
				t.Errorf("%s differs; -update would write:\n%s", path, got)
			}
		})
	}
}

func transcript(c Collective, a Algorithm, g *topo.Graph, root int) string {
	var text strings.Builder
	plans := buildAll(c, a, g, root)
	fmt.Fprintf(&text, "%v by %v: %v\n", c, a, plans[0].Shape)
	if c.Rooted() {
		fmt.Fprintln(&text, "root:", root)
	}
	for _, layer := range g.Layers {
		fmt.Fprintf(&text, "%s: %v\n", layer.Name, layer.Instances)
	}
	for rank, p := range plans {
		fmt.Fprintf(&text, "\nrank %d\n", rank)
		for _, s := range p.Steps {
			fmt.Fprintf(&text, "  %v\n", s)
		}
	}
	return text.String()
}

func TestStepStringShortensRuns(t *testing.T) {
	for want, s := range map[string]Step{
		"block 2: ranks 0,1 + Input + ranks 3..7 -> Output (final)": {
			Blocks: []int{2}, From: []Place{0, 1, Input, 3, 4, 5, 6, 7}, To: []Place{Output}, Final: true,
		},
		"blocks 0,1,4,5,8,9,12,13,16,17,20,21,24,25,28,29 and 2 more: Input -> rank 1": {
			Blocks: []int{0, 1, 4, 5, 8, 9, 12, 13, 16, 17, 20, 21, 24, 25, 28, 29, 32, 33}, From: []Place{Input}, To: []Place{1},
		},
		"blocks 0,8..32,1: rank 3 -> Scratch, ranks 2,4,6": {
			Blocks: []int{0, 8, 16, 24, 32, 1}, From: []Place{3}, To: []Place{Scratch, 2, 4, 6},
		},
	} {
		if got := s.String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
