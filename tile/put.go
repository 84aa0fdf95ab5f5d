package tile

import (
	"context"

	"github.com/goccl/goccl"
)

// Put copies a tile to its place in a rank's window, which holds the array from
// its first element on, and makes an arrival on that rank's board. It returns once
// both are done. The rank may be this one.
//
// src holds the tile's elements and no others, so it is shorter for a ragged tile.
func Put[T any](ctx context.Context, b *Board, w *goccl.Window[T], peer, index int, src []T) error {
	event, err := StartPut(ctx, b, w, peer, index, src)
	if err != nil {
		return err
	}
	return event.Wait(ctx)
}

// StartPut starts a [Put]. The caller must not change src until the event has
// happened.
func StartPut[T any](ctx context.Context, b *Board, w *goccl.Window[T], peer, index int, src []T) (goccl.Event, error) {
	if err := b.check(peer, index); err != nil {
		return goccl.Event{}, err
	}
	l := &b.layout
	if w.Len(peer) < l.elements {
		return goccl.Event{}, invalidf("the array has %d elements, and rank %d's window has %d", l.elements, peer, w.Len(peer))
	}
	var origin, extent vec
	l.locate(origin[:], extent[:], index)

	var dims [MaxDims]goccl.Dim
	offset, inTile, inArray := 0, 1, 1
	for d := range l.dims {
		dims[d] = goccl.Dim{Count: extent[d], LocalStride: inTile, WindowStride: inArray}
		offset += origin[d] * inArray
		inTile, inArray = inTile*extent[d], inArray*l.array[d]
	}
	if len(src) != inTile {
		return goccl.Event{}, invalidf("tile %d has %d elements, and src has %d", index, inTile, len(src))
	}
	notify := b.announcement(index)
	return w.StartPutStrided(ctx, peer, offset, src, dims[:l.dims], notify[:]...)
}
