package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/plan"
)

// StartBarrier starts a [Comm.Barrier].
//
// A started collective goes on in the background. A rank's collectives run in
// the order in which it issues them, whether it starts them or blocks on them,
// and each rank decides for itself which to do.
func (c *Comm) StartBarrier(ctx context.Context) *Request { return barrier(new(call)).start(ctx, c) }

// StartAllReduce starts an [AllReduce].
func StartAllReduce[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) *Request {
	return elementwise(new(call), plan.AllReduce, dst, src).by(op).start(ctx, c)
}

// StartReduce starts a [Reduce].
func StartReduce[T Number](ctx context.Context, c *Comm, dst, src []T, op Op, root int) *Request {
	return reduce(new(call), c, dst, src, root).by(op).start(ctx, c)
}

// StartReduceScatter starts a [ReduceScatter].
func StartReduceScatter[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) *Request {
	return reduceScatter(new(call), c, dst, src).by(op).start(ctx, c)
}

// StartReduceScatterV starts a [ReduceScatterV].
func StartReduceScatterV[T Number](ctx context.Context, c *Comm, dst []T, src [][]T, op Op) *Request {
	return reduceScatterV(new(call), c, dst, src).by(op).start(ctx, c)
}

// StartScan starts a [Scan].
func StartScan[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) *Request {
	return elementwise(new(call), plan.Scan, dst, src).by(op).start(ctx, c)
}

// StartExScan starts an [ExScan].
func StartExScan[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) *Request {
	return exScan(new(call), c, dst, src).by(op).start(ctx, c)
}

// StartAllReduceFunc starts an [AllReduceFunc].
func StartAllReduceFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T) *Request {
	return byFunc(elementwise(new(call), plan.AllReduce, dst, src), f).start(ctx, c)
}

// StartReduceFunc starts a [ReduceFunc].
func StartReduceFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T, root int) *Request {
	return byFunc(reduce(new(call), c, dst, src, root), f).start(ctx, c)
}

// StartReduceScatterFunc starts a [ReduceScatterFunc].
func StartReduceScatterFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T) *Request {
	return byFunc(reduceScatter(new(call), c, dst, src), f).start(ctx, c)
}

// StartScanFunc starts a [ScanFunc].
func StartScanFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T) *Request {
	return byFunc(elementwise(new(call), plan.Scan, dst, src), f).start(ctx, c)
}

// StartExScanFunc starts an [ExScanFunc].
func StartExScanFunc[T any](ctx context.Context, c *Comm, dst, src []T, f func(a, b T) T) *Request {
	return byFunc(exScan(new(call), c, dst, src), f).start(ctx, c)
}

// StartBroadcast starts a [Broadcast].
func StartBroadcast[T any](ctx context.Context, c *Comm, buf []T, root int) *Request {
	return broadcast(new(call), c, buf, root).start(ctx, c)
}

// StartAllGather starts an [AllGather].
func StartAllGather[T any](ctx context.Context, c *Comm, dst, src []T) *Request {
	return allGather(new(call), c, dst, src).start(ctx, c)
}

// StartAllGatherV starts an [AllGatherV].
func StartAllGatherV[T any](ctx context.Context, c *Comm, dst [][]T, src []T) *Request {
	return allGatherV(new(call), c, dst, src).start(ctx, c)
}

// StartGather starts a [Gather].
func StartGather[T any](ctx context.Context, c *Comm, dst, src []T, root int) *Request {
	return gather(new(call), c, dst, src, root).start(ctx, c)
}

// StartGatherV starts a [GatherV].
func StartGatherV[T any](ctx context.Context, c *Comm, dst [][]T, src []T, root int) *Request {
	return rootedV(new(call), c, plan.Gather, dstHasAll, dst, src, root).start(ctx, c)
}

// StartScatter starts a [Scatter].
func StartScatter[T any](ctx context.Context, c *Comm, dst, src []T, root int) *Request {
	return scatter(new(call), c, dst, src, root).start(ctx, c)
}

// StartScatterV starts a [ScatterV].
func StartScatterV[T any](ctx context.Context, c *Comm, dst []T, src [][]T, root int) *Request {
	return rootedV(new(call), c, plan.Scatter, srcHasAll, src, dst, root).start(ctx, c)
}

// StartAllToAll starts an [AllToAll].
func StartAllToAll[T any](ctx context.Context, c *Comm, dst, src []T) *Request {
	return allToAll(new(call), c, dst, src).start(ctx, c)
}

// StartAllToAllV starts an [AllToAllV].
func StartAllToAllV[T any](ctx context.Context, c *Comm, dst, src [][]T) *Request {
	return allToAllV(new(call), c, dst, src).start(ctx, c)
}
