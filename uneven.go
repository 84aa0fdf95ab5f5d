package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/plan"
)

// AllGatherV is [AllGather] for blocks of different lengths: dst[r] receives
// rank r's src, and must be as long. In place, src is dst[Rank].
//
// The slices of a V form may be cut from one array or lie apart. One that is
// written must not overlap another.
func AllGatherV[T any](ctx context.Context, c *Comm, dst [][]T, src []T) error {
	return allGatherV(new(call), c, dst, src).do(ctx, c)
}

// ReduceScatterV is [ReduceScatter] for blocks of different lengths: rank r's
// dst receives the ranks' src[r] combined by op. In place, dst is src[Rank].
func ReduceScatterV[T Number](ctx context.Context, c *Comm, dst []T, src [][]T, op Op) error {
	return reduceScatterV(new(call), c, dst, src).by(op).do(ctx, c)
}

// GatherV is [AllGatherV] with the result on the root alone. Elsewhere dst is
// ignored, and may be nil.
func GatherV[T any](ctx context.Context, c *Comm, dst [][]T, src []T, root int) error {
	return rootedV(new(call), c, plan.Gather, dstHasAll, dst, src, root).do(ctx, c)
}

// ScatterV copies the root's src[r] to rank r's dst, which must be as long. Off
// the root src is ignored, and may be nil. In place, dst is src[root].
func ScatterV[T any](ctx context.Context, c *Comm, dst []T, src [][]T, root int) error {
	return rootedV(new(call), c, plan.Scatter, srcHasAll, src, dst, root).do(ctx, c)
}

// AllToAllV sends src[r] to rank r, and fills dst[r] with what rank r sends,
// which must be as long. In place, dst[r] is src[r].
func AllToAllV[T any](ctx context.Context, c *Comm, dst, src [][]T) error {
	return allToAllV(new(call), c, dst, src).do(ctx, c)
}

func allGatherV[T any](k *call, c *Comm, dst [][]T, src []T) *call {
	return sharedV(k, c, plan.AllGather, dstHasAll, dst, src)
}

func reduceScatterV[T any](k *call, c *Comm, dst []T, src [][]T) *call {
	return sharedV(k, c, plan.ReduceScatter, srcHasAll, src, dst)
}

// sharedV describes a call in which every rank knows every length.
func sharedV[T any](k *call, c *Comm, collective plan.Collective, s side, all [][]T, own []T) *call {
	begin[T](k, collective)
	k.Form = engine.Uneven
	k.Count, k.Digest = engine.Digest(mem.PartsOf(all), k.ElemSize)
	unevenBlocks(k, c, s, all, own)
	return k
}

// rootedV describes a call in which only the root does.
func rootedV[T any](k *call, c *Comm, collective plan.Collective, s side, all [][]T, own []T, root int) *call {
	begin[T](k, collective)
	k.Form = engine.Private
	_, single := k.arrays(s)
	if single.Bytes = mem.Bytes(own); k.rootedAt(c, root) {
		unevenBlocks(k, c, s, all, own)
	}
	return k
}

// unevenBlocks is blocks with a slice per rank.
func unevenBlocks[T any](k *call, c *Comm, s side, all [][]T, own []T) {
	allName, ownName := s.names()
	if !k.onePerRank(c, allName, len(all)) {
		return
	}
	a, b := k.arrays(s)
	a.Parts, b.Bytes = mem.PartsOf(all), mem.Bytes(own)
	if mine := len(all[c.Rank()]); mine != len(own) {
		k.refuse("%s[%d] has %d elements and %s %d", allName, c.Rank(), mine, ownName, len(own))
	}
	k.InPlace = mem.Same(a.Parts.At(c.Rank()), b.Bytes)
	layout := mem.NewLayout()
	for rank := range all {
		layout.Add(a.Parts.At(rank), s == dstHasAll || k.InPlace && rank == c.Rank() && k.Collective.Reduces())
	}
	if !k.InPlace {
		layout.Add(b.Bytes, s == srcHasAll)
	}
	k.keepApart(layout)
}

func allToAllV[T any](k *call, c *Comm, dst, src [][]T) *call {
	begin[T](k, plan.AllToAll)
	k.Form, k.Input.Parts, k.Output.Parts = engine.Private, mem.PartsOf(src), mem.PartsOf(dst)
	if !k.onePerRank(c, "dst", len(dst)) || !k.onePerRank(c, "src", len(src)) {
		return k
	}
	if r := c.Rank(); len(dst[r]) != len(src[r]) {
		k.refuse("dst[%d] has %d elements and src[%d] %d", r, len(dst[r]), r, len(src[r]))
	}
	layout := mem.NewLayout()
	for rank := range dst {
		in, out := k.Input.Parts.At(rank), k.Output.Parts.At(rank)
		if layout.Add(out, true); len(in) > 0 && len(in) == len(out) && mem.Same(in, out) {
			k.InPlace = true
		} else {
			layout.Add(in, false)
		}
	}
	k.keepApart(layout)
	return k
}

func (k *call) onePerRank(c *Comm, name string, slices int) bool {
	if slices != c.Size() {
		k.refuse("%s has %d slices, and needs one for each of %d ranks", name, slices, c.Size())
	}
	return slices == c.Size() && c.valid()
}

func (k *call) keepApart(layout *mem.Layout) {
	if layout.Clashes() {
		k.refuse("a slice that is written overlaps another, and the two are not the same block in place")
	}
}
