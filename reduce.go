package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/plan"
)

// AllReduce sets dst[i], on every rank, to all ranks' src[i] combined by op.
// The slices have the same length, and are the same slice or do not overlap.
func AllReduce[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) error {
	return elementwise(new(call), plan.AllReduce, dst, src).by(op).do(ctx, c)
}

// Reduce is [AllReduce] with the result on the root alone. Elsewhere dst is
// ignored, and may be nil.
func Reduce[T Number](ctx context.Context, c *Comm, dst, src []T, op Op, root int) error {
	return reduce(new(call), c, dst, src, root).by(op).do(ctx, c)
}

// ReduceScatter combines the ranks' src like [AllReduce], cuts the result into
// a block per rank, and leaves this rank's in dst. So len(src) is Size times
// len(dst). In place, dst is this rank's block of src.
func ReduceScatter[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) error {
	return reduceScatter(new(call), c, dst, src).by(op).do(ctx, c)
}

// Scan is [AllReduce] over the ranks up to and including this one. [Avg]
// divides by their number.
func Scan[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) error {
	return elementwise(new(call), plan.Scan, dst, src).by(op).do(ctx, c)
}

// ExScan is [Scan] without this rank. On rank 0, dst is ignored and may be nil.
func ExScan[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) error {
	return exScan(new(call), c, dst, src).by(op).do(ctx, c)
}

// AllReduceFunc is [AllReduce] with the caller's own operation, on any T without
// pointers. The values are folded from left to right in rank order, as in
// f(f(v0, v1), v2), so f need be neither commutative nor associative. All ranks
// must pass the same pure function.
func AllReduceFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T) error {
	return byFunc(elementwise(new(call), plan.AllReduce, dst, src), f).do(ctx, c)
}

// ReduceFunc is [Reduce] with a function as in [AllReduceFunc].
func ReduceFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T, root int) error {
	return byFunc(reduce(new(call), c, dst, src, root), f).do(ctx, c)
}

// ReduceScatterFunc is [ReduceScatter] with a function as in [AllReduceFunc].
func ReduceScatterFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T) error {
	return byFunc(reduceScatter(new(call), c, dst, src), f).do(ctx, c)
}

// ScanFunc is [Scan] with a function as in [AllReduceFunc].
func ScanFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T) error {
	return byFunc(elementwise(new(call), plan.Scan, dst, src), f).do(ctx, c)
}

// ExScanFunc is [ExScan] with a function as in [AllReduceFunc].
func ExScanFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T) error {
	return byFunc(exScan(new(call), c, dst, src), f).do(ctx, c)
}

func elementwise[T any](k *call, collective plan.Collective, dst, src []T) *call {
	begin[T](k, collective)
	k.Count = len(src)
	pair(k, dst, src)
	return k
}

// contribute is elementwise for a rank that gets no result.
func contribute[T any](k *call, collective plan.Collective, src []T) *call {
	begin[T](k, collective)
	k.Count, k.Input.Bytes = len(src), mem.Bytes(src)
	return k
}

func reduce[T any](k *call, c *Comm, dst, src []T, root int) *call {
	if contribute(k, plan.Reduce, src).rootedAt(c, root) {
		pair(k, dst, src)
	}
	return k
}

func exScan[T any](k *call, c *Comm, dst, src []T) *call {
	if contribute(k, plan.ExScan, src); c.Rank() > 0 {
		pair(k, dst, src)
	}
	return k
}

func reduceScatter[T any](k *call, c *Comm, dst, src []T) *call {
	begin[T](k, plan.ReduceScatter)
	k.Count = len(dst)
	blocks(k, c, srcHasAll, src, dst)
	return k
}
