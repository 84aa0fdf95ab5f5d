package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/kernel"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/rma"
)

// PutReduce is [Window.PutNotify] that combines src into the rank's elements, by
// op. Concurrent calls on the same elements all count, in an unspecified order;
// plain puts and local writes to them must wait. [Avg] gives the mean of the two.
func PutReduce[T Number](ctx context.Context, w *Window[T], peer, offset int, src []T, op Op, notify ...Notify) error {
	return block(ctx, "PutReduce", func() (Event, error) { return StartPutReduce(ctx, w, peer, offset, src, op, notify...) })
}

// StartPutReduce starts a [PutReduce].
func StartPutReduce[T Number](ctx context.Context, w *Window[T], peer, offset int, src []T, op Op, notify ...Notify) (Event, error) {
	a := w.exposed().access(ctx, "StartPutReduce", peer, offset, len(src), notify)
	return a.end(ctx, notify, a.reduction(rma.PutReduce, offset, mem.Bytes(src), op))
}

// GetReduce is [Window.Get] that combines the rank's elements into dst, by op.
func GetReduce[T Number](ctx context.Context, w *Window[T], dst []T, peer, offset int, op Op) error {
	return block(ctx, "GetReduce", func() (Event, error) { return StartGetReduce(ctx, w, dst, peer, offset, op) })
}

// StartGetReduce starts a [GetReduce].
func StartGetReduce[T Number](ctx context.Context, w *Window[T], dst []T, peer, offset int, op Op) (Event, error) {
	a := w.exposed().access(ctx, "StartGetReduce", peer, offset, len(dst), nil)
	return a.end(ctx, nil, a.reduction(rma.GetReduce, offset, mem.Bytes(dst), op))
}

func (a *access) reduction(kind rma.Kind, offset int, data []byte, by Op) (op rma.Op) {
	if a.fault != nil {
		return op
	}
	if kernel.For(a.core.Type, kernel.Op(by)) == nil {
		a.fault = errUndefined(by, a.core.Type)
	}
	a.apart(data, offset, len(data)/a.core.ElemSize)
	op = a.op(kind, offset, data)
	op.By = kernel.Op(by)
	return op
}
