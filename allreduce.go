package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/kernel"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/plan"
)

// AllReduce sets dst[i], on every rank, to all ranks' src[i] combined by op.
// The slices have the same length, and are the same slice or do not overlap.
func AllReduce[T Number](ctx context.Context, c *Comm, dst, src []T, op Op) error {
	var call engine.Call
	call.Collective, call.Op, call.ElemSize, call.Count = plan.AllReduce, kernel.Op(op), mem.SizeOf[T](), len(src)
	call.Type, _ = elementOf[T]()
	call.Input.Bytes, call.Output.Bytes = mem.Bytes(src), mem.Bytes(dst)
	call.InPlace = mem.Same(call.Input.Bytes, call.Output.Bytes)
	switch {
	case kernel.For(call.Type, call.Op) == nil:
		call.Refusal = fault.Invalidf("%v is not defined for %v", op, call.Type)
	case len(dst) != len(src):
		call.Refusal = fault.Invalidf("dst has %d elements and src %d", len(dst), len(src))
	case !call.InPlace && mem.Overlap(call.Input.Bytes, call.Output.Bytes):
		call.Refusal = fault.Invalidf("dst and src overlap without being the same slice")
	}
	return c.do(ctx, &call)
}
