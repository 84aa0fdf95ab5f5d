package plan

import (
	"slices"

	"github.com/goccl/goccl/topo"
)

// A layout is a graph in the form that algorithms want: a line of the ranks in
// which every instance of every layer is one stretch.
type layout struct {
	ranks   int
	hosts   int
	perHost int // on the fullest host
	line    team
	tiers   []tier // innermost first; the last has one group
}

// newLayout takes a graph without a host layer to be one host. A collective that
// reduces sees no layer inside a host, so that caches never change its result.
func newLayout(g *topo.Graph, c Collective) *layout {
	l := &layout{ranks: g.Ranks, hosts: 1, perHost: g.Ranks}
	inside := slices.IndexFunc(g.Layers, func(layer topo.Layer) bool { return layer.Name == topo.Host })
	if inside < 0 {
		inside = len(g.Layers)
	} else {
		l.hosts, l.perHost = len(g.Layers[inside].Instances), 0
		for _, ranks := range g.Layers[inside].Instances {
			l.perHost = max(l.perHost, len(ranks))
		}
	}
	if c.Reduces() {
		g, inside = &topo.Graph{Ranks: g.Ranks, Layers: g.Layers[inside:]}, 0
	}

	// Walk inwards from the whole job, replacing each group by its units.
	groups := []int{0}
	for depth := len(g.Layers); depth >= 0; depth-- {
		members := unitsOf(g, depth)
		t := tier{starts: make([]int, 1, len(groups)+1), local: depth <= inside || l.hosts == 1}
		units := make([]int, 0, len(groups)*len(members[0]))
		for _, group := range groups {
			units = append(units, members[group]...)
			t.starts = append(t.starts, len(units))
		}
		if len(units) > len(groups) {
			l.tiers = append(l.tiers, t)
		}
		groups = units
	}
	slices.Reverse(l.tiers)
	l.line = groups
	return l
}

// unitsOf lists what each instance of a layer is made of: ranks in the first
// layer, and otherwise instances of the layer before. Past the last layer lies
// the whole job.
func unitsOf(g *topo.Graph, depth int) [][]int {
	switch {
	case len(g.Layers) == 0:
		return [][]int{count(g.Ranks)}
	case depth == 0:
		return g.Layers[0].Instances
	case depth == len(g.Layers):
		return [][]int{count(len(g.Layers[depth-1].Instances))}
	}
	units := make([][]int, len(g.Layers[depth].Instances))
	for inner, ranks := range g.Layers[depth-1].Instances {
		outer := g.Layers[depth].InstanceOf(ranks[0])
		units[outer] = append(units[outer], inner)
	}
	return units
}

// everyone returns all ranks in rank order.
func (l *layout) everyone() team { return count(l.ranks) }
