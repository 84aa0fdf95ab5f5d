package plan

import (
	"slices"

	"github.com/goccl/goccl/topo"
)

// labelled returns a layer of n ranks in which a function gives the labels.
func labelled(name string, n int, label func(rank int) int) topo.Layer {
	labels := make([]int, n)
	for rank := range labels {
		labels[rank] = label(rank)
	}
	return topo.NewLayer(name, labels)
}

func graph(layers ...topo.Layer) *topo.Graph {
	g, err := topo.New(layers...)
	if err != nil {
		panic(err)
	}
	return g
}

// packed fills one host after another.
func packed(n, perHost int) *topo.Graph {
	return graph(labelled(topo.Host, n, func(rank int) int { return rank / perHost }))
}

// interleaved deals the ranks out to the hosts like cards.
func interleaved(n, hosts int) *topo.Graph {
	return graph(labelled(topo.Host, n, func(rank int) int { return rank % hosts }))
}

// sized has hosts with the given numbers of ranks.
func sized(sizes ...int) *topo.Graph {
	var labels []int
	for host, size := range sizes {
		labels = append(labels, slices.Repeat([]int{host}, size)...)
	}
	return topo.Hosts(labels)
}

// racked has pairs of ranks in hosts of four, which are dealt out to racks.
func racked(n, racks int) *topo.Graph {
	return graph(
		labelled("cache", n, func(rank int) int { return rank / 2 }),
		labelled(topo.Host, n, func(rank int) int { return rank / 4 }),
		labelled("rack", n, func(rank int) int { return rank / 4 % racks }),
	)
}

func buildAll(c Collective, a Algorithm, g *topo.Graph, root int) []*Plan {
	plans := make([]*Plan, g.Ranks)
	for rank := range plans {
		plans[rank] = Build(c, a, g, rank, root)
	}
	return plans
}
