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

// newLayout takes a graph without a host layer to be one host.
func newLayout(g *topo.Graph) *layout {
	l := &layout{ranks: g.Ranks, hosts: 1, perHost: g.Ranks}
	if hosts, ok := g.Layer(topo.Host); ok {
		l.hosts, l.perHost = len(hosts.Instances), 0
		for _, ranks := range hosts.Instances {
			l.perHost = max(l.perHost, len(ranks))
		}
	}

	// Walk inwards from the whole job, replacing each group by its units.
	groups, local := []int{0}, l.hosts == 1
	for depth := len(g.Layers); depth >= 0; depth-- {
		local = local || depth < len(g.Layers) && g.Layers[depth].Name == topo.Host
		members := unitsOf(g, depth)
		t := tier{starts: make([]int, 1, len(groups)+1), local: local}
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
