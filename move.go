package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/plan"
)

// Barrier returns once every rank has called it.
func (c *Comm) Barrier(ctx context.Context) error { return barrier(new(call)).do(ctx, c) }

// Broadcast copies the root's buf to every other rank's.
//
// Like all calls that only move data, it takes any T without pointers.
func Broadcast[T any](ctx context.Context, c *Comm, buf []T, root int) error {
	return broadcast(new(call), c, buf, root).do(ctx, c)
}

// AllGather fills dst, on every rank, with all ranks' src in rank order. So
// len(dst) is Size times len(src). In place, src is this rank's block of dst.
func AllGather[T any](ctx context.Context, c *Comm, dst, src []T) error {
	return allGather(new(call), c, dst, src).do(ctx, c)
}

// Gather is [AllGather] with the result on the root alone. Elsewhere dst is
// ignored, and may be nil.
func Gather[T any](ctx context.Context, c *Comm, dst, src []T, root int) error {
	return gather(new(call), c, dst, src, root).do(ctx, c)
}

// Scatter cuts the root's src into a block per rank, and leaves each rank's in
// its dst. Off the root src is ignored, and may be nil. In place, dst is the
// root's block of src.
func Scatter[T any](ctx context.Context, c *Comm, dst, src []T, root int) error {
	return scatter(new(call), c, dst, src, root).do(ctx, c)
}

// AllToAll cuts src and dst into a block per rank. It sends block r of src to
// rank r, and fills block r of dst from it. The slices have the same length, and
// are the same slice or do not overlap.
func AllToAll[T any](ctx context.Context, c *Comm, dst, src []T) error {
	return allToAll(new(call), c, dst, src).do(ctx, c)
}

func barrier(k *call) *call {
	k.Collective = plan.Barrier
	return k
}

func broadcast[T any](k *call, c *Comm, buf []T, root int) *call {
	elementwise(k, plan.Broadcast, buf, buf).rootedAt(c, root)
	return k
}

func allGather[T any](k *call, c *Comm, dst, src []T) *call {
	blocks(contribute(k, plan.AllGather, src), c, dstHasAll, dst, src)
	return k
}

func gather[T any](k *call, c *Comm, dst, src []T, root int) *call {
	if contribute(k, plan.Gather, src).rootedAt(c, root) {
		blocks(k, c, dstHasAll, dst, src)
	}
	return k
}

func scatter[T any](k *call, c *Comm, dst, src []T, root int) *call {
	begin[T](k, plan.Scatter)
	if k.Count, k.Output.Bytes = len(dst), mem.Bytes(dst); k.rootedAt(c, root) {
		blocks(k, c, srcHasAll, src, dst)
	}
	return k
}

func allToAll[T any](k *call, c *Comm, dst, src []T) *call {
	elementwise(k, plan.AllToAll, dst, src)
	if k.Count /= max(c.Size(), 1); k.Count*c.Size() != len(src) {
		k.refuse("src has %d elements, which %d ranks cannot share equally", len(src), c.Size())
	}
	return k
}
