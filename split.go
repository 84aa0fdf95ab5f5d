package goccl

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/job"
)

// Split divides the ranks into new communicators, one for each color. It numbers
// the ranks of each by their keys, and those with equal keys in their old order.
// A rank that gives a negative color gets nil and no error. Split is collective.
//
// Communicators share their connections and nothing else: they run side by side
// from different goroutines, one can fail while the others go on, and each must
// be closed, in any order.
func (c *Comm) Split(ctx context.Context, color, key int) (*Comm, error) {
	return c.split(ctx, engine.Split, color, key, nil)
}

// SplitLayer is [Comm.Split] by where the ranks lie: those in one instance of a
// layer of the topology, such as "host", stay together in their old order.
func (c *Comm) SplitLayer(ctx context.Context, name string) (*Comm, error) {
	var color int
	var refusal *fault.Fault
	if c.valid() {
		graph := c.engine.Facts().Graph
		if layer, ok := graph.Layer(strings.ToLower(strings.TrimSpace(name))); ok {
			color = layer.InstanceOf(c.Rank())
		} else {
			var names []string
			for _, layer := range graph.Layers {
				names = append(names, layer.Name)
			}
			refusal = fault.Invalidf("there is no layer %q; valid are %s", name, strings.Join(names, ", "))
		}
	}
	return c.split(ctx, engine.SplitLayer, color, 0, refusal)
}

func (c *Comm) split(ctx context.Context, errand engine.Errand, color, key int, refusal *fault.Fault) (*Comm, error) {
	type wish struct{ color, key int64 }
	wishes, err := canvass(ctx, c, errand, wish{int64(color), int64(key)}, refusal)
	if err != nil {
		return nil, err
	}
	id := c.engine.ChildID(c.splits.Add(1), color)
	if color < 0 {
		return nil, nil
	}
	var ranks []int
	for rank, w := range wishes {
		if w.color == int64(color) {
			ranks = append(ranks, rank)
		}
	}
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(wishes[a].key, wishes[b].key) })
	for i, rank := range ranks {
		ranks[i] = c.engine.Group().Ranks()[rank]
	}
	e, err := c.job.NewEngine(id, ranks)
	if err != nil {
		return nil, opError(errand.String(), err)
	}
	return c.adopt(e), nil
}

// A family is a rank's open communicators.
type family struct {
	job *job.Job

	mu   sync.Mutex
	open []*Comm
}

func (f *family) adopt(e *engine.Engine) *Comm {
	c := &Comm{family: f, engine: e}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.open = append(f.open, c)
	return c
}

func (f *family) disown(c *Comm) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.open = slices.DeleteFunc(f.open, func(other *Comm) bool { return other == c })
}

func (f *family) members() []*Comm {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.open)
}
