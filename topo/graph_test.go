package topo_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/goccl/goccl/topo"
)

var (
	hosts = topo.NewLayer(topo.Host, []string{"c", "a", "c", "b", "a"})
	racks = topo.NewLayer("rack", []int{7, 2, 7, 7, 2})
)

func ExampleNew() {
	g, err := topo.New(
		topo.NewLayer(topo.Host, []string{"a", "b", "c", "a", "b", "c"}),
		topo.NewLayer("rack", []int{1, 1, 2, 1, 1, 2}),
	)
	if err != nil {
		panic(err)
	}
	fmt.Println(g.Ranks, "ranks")
	for _, layer := range g.Layers {
		fmt.Println(layer.Name, layer.Instances)
	}
	// Output:
	// 6 ranks
	// host [[0 3] [1 4] [2 5]]
	// rack [[0 1 3 4] [2 5]]
}

func TestInstancesAreOrderedByTheirLowestRank(t *testing.T) {
	if want := [][]int{{0, 2}, {1, 4}, {3}}; !reflect.DeepEqual(hosts.Instances, want) {
		t.Errorf("got %v, want %v", hosts.Instances, want)
	}
	for rank, want := range []int{0, 1, 0, 2, 1} {
		if got := hosts.InstanceOf(rank); got != want {
			t.Errorf("rank %d is in instance %d, want %d", rank, got, want)
		}
	}
}

func TestNewRefuses(t *testing.T) {
	for _, tc := range []struct {
		layers []topo.Layer
		want   string
	}{
		{nil, "a graph needs a layer and a rank"},
		{[]topo.Layer{topo.NewLayer(topo.Host, []int{})}, "a graph needs a layer and a rank"},
		{[]topo.Layer{hosts, topo.NewLayer("rack", []int{0, 0})}, `layer "rack" has 2 ranks, not 5`},
		{[]topo.Layer{hosts, racks, racks}, `two layers are named "rack"`},
		{[]topo.Layer{racks, hosts}, "ranks 0 and 3 share a rack but not a host"},
	} {
		if g, err := topo.New(tc.layers...); g != nil || fmt.Sprint(err) != "topo: "+tc.want {
			t.Errorf("got %v, %v; want the error %s", g, err, tc.want)
		}
	}
}

func TestHostsHasOnlyTheHostLayer(t *testing.T) {
	g := topo.Hosts([]int{9, 4, 9, 1, 4})
	if got, ok := g.Layer(topo.Host); g.Ranks != 5 || !ok || !reflect.DeepEqual(got, hosts) {
		t.Errorf("got %d ranks and %v, %v; want 5 and %v", g.Ranks, got, ok, hosts)
	}
	if got, ok := g.Layer("rack"); ok {
		t.Errorf("found %v", got)
	}
}

func TestSubgraphRenumbersRanksAndDropsEmptyInstances(t *testing.T) {
	g, err := topo.New(hosts, racks)
	if err != nil {
		t.Fatal(err)
	}
	want := &topo.Graph{Ranks: 3, Layers: []topo.Layer{
		topo.NewLayer(topo.Host, []string{"b", "c", "c"}),
		topo.NewLayer("rack", []int{7, 7, 7}),
	}}
	if got := g.Subgraph([]int{3, 2, 0}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
