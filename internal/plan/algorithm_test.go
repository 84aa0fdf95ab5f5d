package plan

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/goccl/goccl/topo"
)

// proofLayouts returns one host for each rank count up to 33, and other layouts
// in turn, so that each kind meets odd and even counts and powers of two.
func proofLayouts() map[string]*topo.Graph {
	layouts := map[string]*topo.Graph{}
	for n := 1; n <= 33; n++ {
		if testing.Short() && n > 9 && n < 33 {
			continue
		}
		layouts[fmt.Sprintf("%d on one host", n)] = packed(n, n)
		if n%3 == 0 || n <= 12 {
			layouts[fmt.Sprintf("%d in hosts of 4", n)] = packed(n, 4)
		}
		if n%3 == 1 || n <= 12 {
			layouts[fmt.Sprintf("%d interleaved on 3 hosts", n)] = interleaved(n, 3)
		}
		if n%3 == 2 || n <= 12 {
			layouts[fmt.Sprintf("%d in 2 racks", n)] = racked(n, 2)
		}
	}
	for _, sizes := range [][]int{{1, 8}, {4, 4, 2}, {3, 7, 2, 5}, {34, 2}} {
		layouts[fmt.Sprint("hosts of ", sizes)] = sized(sizes...)
	}
	layouts["35 hosts"] = packed(35, 1)
	return layouts
}

func TestEveryAlgorithmIsProved(t *testing.T) {
	layouts := proofLayouts()
	for c := range NumCollectives {
		for _, a := range Algorithms(c) {
			t.Run(fmt.Sprint(c, "/", a), func(t *testing.T) {
				t.Parallel()
				always := Proof{Ordered: true, Private: true}
				for name, g := range layouts {
					roots := []int{0}
					if c.Rooted() {
						roots = slices.Compact([]int{0, g.Ranks / 2, g.Ranks - 1})
					}
					for _, root := range roots {
						proof, err := Check(c, buildAll(c, a, g, root), root)
						if err != nil {
							t.Fatalf("%s, root %d: %v", name, root, err)
						}
						always = Proof{always.Ordered && proof.Ordered, always.Private && proof.Private}
					}
				}
				if r := recipes[c][a]; always != (Proof{r.ordered, r.private}) {
					t.Errorf("proved %+v, but declared %+v", always, Proof{r.ordered, r.private})
				}
			})
		}
	}
}

// anyGraph draws up to four nested layers, one of which is the hosts.
func anyGraph(t *rapid.T) *topo.Graph {
	n := rapid.IntRange(1, 40).Draw(t, "ranks")
	labels := count(n)
	layers := make([]topo.Layer, rapid.IntRange(1, 4).Draw(t, "layers"))
	for i := range layers {
		instances := rapid.IntRange(1, slices.Max(labels)+1).Draw(t, "instances")
		outer := rapid.SliceOfN(rapid.IntRange(0, instances-1), n, n).Draw(t, "instance of each")
		for rank := range labels {
			labels[rank] = outer[labels[rank]]
		}
		layers[i] = topo.NewLayer(fmt.Sprint("layer ", i), labels)
	}
	layers[rapid.IntRange(0, len(layers)-1).Draw(t, "host layer")].Name = topo.Host
	return graph(layers...)
}

func TestAnyLayoutIsProved(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		c := Collective(rapid.IntRange(0, int(NumCollectives)-1).Draw(t, "collective"))
		root := rapid.IntRange(0, g.Ranks-1).Draw(t, "root")
		for _, a := range Algorithms(c) {
			if _, err := Check(c, buildAll(c, a, g, root), root); err != nil {
				t.Fatalf("%v by %v: %v", c, a, err)
			}
		}
	})
}

func TestHierarchicalAllReduceSparesTheNetwork(t *testing.T) {
	for name, g := range map[string]*topo.Graph{
		"even":         packed(32, 8),
		"uneven":       sized(3, 7, 2, 5),
		"lopsided":     sized(1, 8),
		"interleaved":  interleaved(14, 3),
		"even racks":   racked(24, 2),
		"uneven racks": racked(20, 3),
		"many hosts":   packed(128, 2),
	} {
		hosts, _ := g.Layer(topo.Host)
		plans := buildAll(AllReduce, Hierarchical, g, 0)
		sent := make([]int, len(hosts.Instances))
		for rank, p := range plans {
			for _, s := range p.Steps {
				for _, to := range s.To {
					if to.IsPeer() && hosts.InstanceOf(int(to)) != hosts.InstanceOf(rank) {
						sent[hosts.InstanceOf(rank)] += len(s.Blocks)
					}
				}
			}
		}
		if h, blocks := len(sent), plans[0].Blocks; slices.Max(sent)*h > 2*(h-1)*blocks {
			t.Errorf("%s: the hosts send %v of %d blocks, more than 2(H-1)/H", name, sent, blocks)
		}
	}
}

func TestBuildPanicsWithoutAnAlgorithm(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("Build accepted Auto")
		}
	}()
	Build(AllReduce, Auto, packed(2, 2), 0, 0)
}

func BenchmarkChooseAndBuild(b *testing.B) {
	const ranks = 65536
	f := Facts{Graph: packed(ranks, 8), Shared: true, Crowding: 1}
	for c := range NumCollectives {
		for _, bytes := range []int{8, 1 << 20, 1 << 30} {
			r := Request{Collective: c, Bytes: bytes}
			picked, _ := Choose(r, f, Auto)
			b.Run(fmt.Sprint(c, "/", bytes, "B/", picked), func(b *testing.B) {
				for b.Loop() {
					a, _ := Choose(r, f, Auto)
					Build(c, a, f.Graph, 0, 0)
				}
			})
		}
	}
}
