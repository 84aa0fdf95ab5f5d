package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/rma"
)

// Get copies a rank's elements from an offset on to dst.
func (w *Window[T]) Get(ctx context.Context, dst []T, peer, offset int) error {
	return block(ctx, "Get", func() (Event, error) { return w.StartGet(ctx, dst, peer, offset) })
}

// StartGet starts a [Window.Get]. The caller must not touch dst until the event
// has happened.
func (w *Window[T]) StartGet(ctx context.Context, dst []T, peer, offset int) (Event, error) {
	if src := w.direct(ctx, peer, offset, len(dst)); src != nil {
		if copy(dst, src); w.core.Usable() { // or else it was closed meanwhile
			return Event{}, nil
		}
	}
	x := w.exposed()
	a := x.access(ctx, "StartGet", peer, offset, len(dst), nil)
	return a.end(ctx, nil, x.op(rma.Get, offset, mem.Bytes(dst)))
}
