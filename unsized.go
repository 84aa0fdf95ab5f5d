package goccl

import (
	"context"
	"math"
	"slices"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/mem"
)

// AllGatherNew is [AllGatherV] for ranks that do not know each other's lengths.
// It returns a new slice per rank.
func AllGatherNew[T any](ctx context.Context, c *Comm, src []T) ([][]T, error) {
	lengths := make([]int64, c.Size())
	dst, err := makeRoom[T](ctx, c, allGather(new(call), c, lengths, []int64{int64(len(src))}), lengths)
	if err != nil {
		return nil, err
	}
	return fill(ctx, c, allGatherV(new(call), c, dst, src), dst)
}

// AllToAllNew is [AllToAllV] for ranks that do not know how much they will
// receive. It returns a new slice per rank.
func AllToAllNew[T any](ctx context.Context, c *Comm, src [][]T) ([][]T, error) {
	sent, lengths := make([]int64, c.Size()), make([]int64, c.Size())
	k := allToAll(new(call), c, lengths, sent)
	if k.onePerRank(c, "src", len(src)) {
		for rank := range src {
			sent[rank] = int64(len(src[rank]))
		}
	}
	dst, err := makeRoom[T](ctx, c, k, lengths)
	if err != nil {
		return nil, err
	}
	return fill(ctx, c, allToAllV(new(call), c, dst, src), dst)
}

// BroadcastNew is [Broadcast] for ranks that do not know the length. It returns
// a copy of the root's src on every rank. Off the root src is ignored.
func BroadcastNew[T any](ctx context.Context, c *Comm, src []T, root int) ([]T, error) {
	length := []int64{int64(len(src))}
	dst, err := makeRoom[T](ctx, c, broadcast(new(call), c, length, root), length)
	if err != nil {
		return nil, err
	}
	if c.Rank() == root {
		copy(dst[0], src)
	}
	return fill(ctx, c, broadcast(new(call), c, dst[0], root), dst[0])
}

// makeRoom makes the call that exchanges the lengths, and returns slices of
// those lengths, cut from one array.
func makeRoom[T any](ctx context.Context, c *Comm, k *call, lengths []int64) ([][]T, error) {
	element, f := elementOf[T]()
	if f != nil {
		k.Refusal = f
	}
	k.Purpose, k.Digest = engine.Lengths, uint64(mem.SizeOf[T]())<<8|uint64(element)
	if err := k.do(ctx, c); err != nil {
		return nil, err
	}
	total := 0
	for _, n := range lengths {
		if n < 0 || n > int64(math.MaxInt/max(mem.SizeOf[T](), 1)-total) {
			f := fault.New(fault.Mismatch, nil, "rank %d was given the impossible length %d", c.Rank(), n)
			c.engine.Abort(f)
			return nil, opError(k.Name(), f)
		}
		total += int(n)
	}
	rest, parts := make([]T, total), make([][]T, len(lengths))
	for i, n := range lengths {
		parts[i], rest = slices.Clip(rest[:n]), rest[n:]
	}
	return parts, nil
}

// fill makes the call that moves the contents.
func fill[R any](ctx context.Context, c *Comm, k *call, result R) (none R, _ error) {
	k.Purpose = engine.Contents
	if err := k.conclude(ctx, c); err != nil {
		return none, err
	}
	return result, nil
}
