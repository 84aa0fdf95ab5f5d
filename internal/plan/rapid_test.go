package plan

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/goccl/goccl/topo"
)

// TestMain makes the property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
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

func anyCollective(t *rapid.T) Collective {
	return Collective(rapid.IntRange(0, int(NumCollectives)-1).Draw(t, "collective"))
}

func anyFacts(t *rapid.T) Facts {
	return Facts{
		Graph:    anyGraph(t),
		Shared:   rapid.Bool().Draw(t, "shared"),
		Crowding: rapid.IntRange(1, 40).Draw(t, "crowding"),
	}
}
