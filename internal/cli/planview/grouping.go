package planview

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/goccl/goccl/topo"
)

// A grouping makes a layer from its neighbour. The last group takes what is left.
type grouping struct {
	name string
	size int
}

// join returns the layer whose instances hold g.size instances of inner.
func (g grouping) join(inner topo.Layer) topo.Layer {
	return relabel(g.name, inner, func(instance, _ int) int { return instance / g.size })
}

// divide returns the layer whose instances hold g.size ranks of one of outer.
func (g grouping) divide(outer topo.Layer) topo.Layer {
	return relabel(g.name, outer, func(instance, seat int) int { return outer.Instances[instance][seat-seat%g.size] })
}

// relabel returns a layer in which a rank's label follows from its instance in
// another layer, and its seat there.
func relabel(name string, from topo.Layer, label func(instance, seat int) int) topo.Layer {
	labels := make([]int, len(slices.Concat(from.Instances...)))
	for instance, ranks := range from.Instances {
		for seat, rank := range ranks {
			labels[rank] = label(instance, seat)
		}
	}
	return topo.NewLayer(name, labels)
}

// groupings is a flag that takes NAME=N, repeated or separated by commas.
type groupings []grouping

func (list *groupings) Set(text string) error {
	for entry := range strings.SplitSeq(text, ",") {
		name, number, _ := strings.Cut(entry, "=")
		name = strings.TrimSpace(name)
		size, err := strconv.Atoi(strings.TrimSpace(number))
		if name == "" || err != nil || size < 1 {
			return errors.New("want a name and a positive number, such as rack=16")
		}
		*list = append(*list, grouping{name, size})
	}
	return nil
}

func (list *groupings) String() string {
	var entries []string
	for _, g := range *list {
		entries = append(entries, g.name+"="+strconv.Itoa(g.size))
	}
	return strings.Join(entries, ",")
}

func (*groupings) Type() string { return "NAME=N" }
