package proctest

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/goccl/goccl"
)

// A trial is one rank's part in a collective on blocks of n elements.
type trial struct {
	ctx                 context.Context
	c                   *goccl.Comm
	rank, size, root, n int
}

// collectives make a call each, and check its result if it succeeds.
var collectives = map[string]func(trial) error{
	"Barrier": func(t trial) error { return t.c.Barrier(t.ctx) },
	"AllReduce": func(t trial) error {
		dst := t.dst(1)
		return result(goccl.AllReduce(t.ctx, t.c, dst, t.src(1), goccl.Sum), dst, sum(t.size, 0))
	},
	"Reduce": func(t trial) error {
		dst := t.dst(1)
		return result(goccl.Reduce(t.ctx, t.c, dst, t.src(1), goccl.Sum, t.root), t.onRoot(dst), sum(t.size, 0))
	},
	"ReduceScatter": func(t trial) error {
		dst := t.dst(1)
		return result(goccl.ReduceScatter(t.ctx, t.c, dst, t.src(t.size), goccl.Sum), dst, sum(t.size, t.rank*t.n))
	},
	"Scan": func(t trial) error {
		dst := t.dst(1)
		return result(goccl.Scan(t.ctx, t.c, dst, t.src(1), goccl.Sum), dst, sum(t.rank+1, 0))
	},
	"ExScan": func(t trial) error {
		dst := t.dst(1)
		return result(goccl.ExScan(t.ctx, t.c, dst, t.src(1), goccl.Sum), dst, sum(t.rank, 0))
	},
	"Broadcast": func(t trial) error {
		buf := t.src(1)
		return result(goccl.Broadcast(t.ctx, t.c, buf, t.root), buf, from(t.root, 0))
	},
	"Scatter": func(t trial) error {
		dst := t.dst(1)
		return result(goccl.Scatter(t.ctx, t.c, dst, t.src(t.size), t.root), dst, from(t.root, t.rank*t.n))
	},
	"Gather": func(t trial) error {
		dst := t.dst(t.size)
		return result(goccl.Gather(t.ctx, t.c, dst, t.src(1), t.root), t.onRoot(dst), t.fromEach(0))
	},
	"AllGather": func(t trial) error {
		dst := t.dst(t.size)
		return result(goccl.AllGather(t.ctx, t.c, dst, t.src(1)), dst, t.fromEach(0))
	},
	"AllToAll": func(t trial) error {
		dst := t.dst(t.size)
		return result(goccl.AllToAll(t.ctx, t.c, dst, t.src(t.size)), dst, t.fromEach(t.rank*t.n))
	},
	"AllGatherV": func(t trial) error {
		dst := t.dst(t.size)
		blocks := t.shorten(dst)
		return result(goccl.AllGatherV(t.ctx, t.c, blocks, t.src(1)[:len(blocks[t.rank])]), dst, t.fromEach(0))
	},
}

func (t trial) src(blocks int) []int32 { return input(t.rank, blocks*t.n) }
func (t trial) dst(blocks int) []int32 { return buffer(blocks * t.n) }

func (t trial) onRoot(dst []int32) []int32 {
	if t.rank != t.root {
		return nil
	}
	return dst
}

// shorten cuts dst into blocks of uneven length, and fills the gaps between them
// with what a whole AllGather would put there.
func (t trial) shorten(dst []int32) (blocks [][]int32) {
	for rank := range t.size {
		block, length := dst[rank*t.n:][:t.n], t.n/(rank+1)
		for i := length; i < t.n; i++ {
			block[i] = value(rank, i)
		}
		blocks = append(blocks, block[:length])
	}
	return blocks
}

// sum, from and fromEach describe results, by the inputs from an offset on.

func sum(ranks, offset int) func(int) int32 {
	return func(i int) (total int32) {
		for rank := range ranks {
			total += value(rank, offset+i)
		}
		return total
	}
}

func from(rank, offset int) func(int) int32 {
	return func(i int) int32 { return value(rank, offset+i) }
}

func (t trial) fromEach(offset int) func(int) int32 {
	return func(i int) int32 { return value(i/t.n, offset+i%t.n) }
}

func result(err error, got []int32, want func(int) int32) error {
	if err != nil {
		return err
	}
	return verify(got, want)
}

// A collective is the argument of perform.
type collective struct {
	Name        string
	Count, Root int
}

func (k collective) on(ctx context.Context, c *goccl.Comm) error {
	return collectives[k.Name](trial{ctx, c, c.Rank(), c.Size(), k.Root, k.Count})
}

var perform = action(func(ctx context.Context, k collective) error { return k.on(ctx, self.comm) })

func allReduce(count int) step { return perform(collective{Name: "AllReduce", Count: count}) }

var everyCollective = action(func(ctx context.Context, count int) error { return tryAll(ctx, self.comm, count) })

// tryAll makes every call, with a root that moves from one to the next.
func tryAll(ctx context.Context, c *goccl.Comm, count int) error {
	for i, name := range slices.Sorted(maps.Keys(collectives)) {
		k := collective{name, count, (i + count) % c.Size()}
		if err := k.on(ctx, c); err != nil {
			return fmt.Errorf("%+v: %w", k, err)
		}
	}
	return nil
}
