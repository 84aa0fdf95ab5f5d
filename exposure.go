package goccl

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/kernel"
	"github.com/goccl/goccl/internal/rma"
)

// An exposure is a window whatever its type.
type exposure struct {
	comm *Comm
	core *rma.Window
}

// maxTag is the length of the longest tag, in bytes.
const maxTag = 120

// A card is what a rank tells the others of its part of a window.
type card struct {
	length, elemSize int64
	tag              [maxTag]byte
	tagLen, element  uint8
}

func (c *Comm) expose(ctx context.Context, k *call, errand engine.Errand, w *rma.Window, n int) error {
	switch {
	case len(w.Tag) > maxTag:
		k.refuse("the tag has %d bytes, and the limit is %d", len(w.Tag), maxTag)
	case n < 0 || n > math.MaxInt/2/max(w.ElemSize, 1):
		k.refuse("%d elements of %d bytes is no valid size", n, w.ElemSize)
	case slices.ContainsFunc(c.Windows(c.Rank()), func(other WindowInfo) bool { return other.Tag == w.Tag }):
		k.refuse("the tag %q is in use", w.Tag)
	}
	made := false
	if k.Refusal == nil && c.valid() {
		hub, err := c.makeHub()
		if err == nil {
			err = hub.Make(w, n)
		}
		if made = err == nil; !made {
			k.refuse("%w", err)
		}
	}
	mine := card{length: int64(n), elemSize: int64(w.ElemSize), element: uint8(w.Type)}
	mine.tagLen = uint8(copy(mine.tag[:], w.Tag))
	cards, err := canvass(ctx, c, errand, mine, k.Refusal)
	if err == nil {
		err = c.join(ctx, errand, w, cards)
	}
	if err != nil && made {
		w.Abandon()
	}
	return err
}

// join completes a window whose cards are in. The barrier keeps a rank from
// leaving before the others have taken its memory.
func (c *Comm) join(ctx context.Context, errand engine.Errand, w *rma.Window, cards []card) error {
	lengths := make([]int, len(cards))
	var f *fault.Fault
	for rank, other := range slices.Backward(cards) {
		lengths[rank], other.length = int(other.length), cards[0].length
		if other != cards[0] || lengths[rank] < 0 || lengths[rank] > math.MaxInt/2/max(w.ElemSize, 1) {
			f = fault.New(fault.Mismatch, []int{0, rank}, "rank 0 made %s; rank %d made %s", cards[0].describe(), rank, cards[rank].describe())
		}
	}
	if f != nil {
		c.engine.Abort(f)
	} else {
		f = w.Join(ctx, lengths)
	}
	if f != nil {
		c.engine.Reported()
		return opError(errand.String(), f)
	}
	k := barrier(new(call))
	k.RunErrand(errand)
	return k.conclude(ctx, c)
}

func (c card) describe() string {
	return strconv.Quote(string(c.tag[:min(c.tagLen, maxTag)])) + " of " + engine.DescribeArray(uint64(c.length), kernel.Type(c.element), int(c.elemSize))
}

// makeHub returns the hub of the communicator's windows, which the first starts.
func (c *Comm) makeHub() (_ *rma.Hub, err error) {
	c.hubLock.Lock()
	defer c.hubLock.Unlock()
	if c.closed.Load() {
		return nil, ErrClosed
	}
	hub := c.hub.Load()
	if hub == nil {
		hub, err = rma.New(c.engine.Group(), c.job, c.job.HubSettings(c.engine))
		c.hub.Store(hub)
	}
	return hub, err
}

func (x exposure) length(rank int) int {
	if rank < 0 || rank >= x.comm.Size() {
		return 0
	}
	return x.core.Lengths[rank]
}

func (x exposure) close(ctx context.Context) error {
	if f := x.vet(ctx); f != nil && f.Kind == fault.Invalid {
		return opError(engine.CloseWindow.String(), f)
	}
	if !x.core.Seal() {
		return nil
	}
	defer x.core.Release()
	if f := x.core.Hub().Drain(ctx, -1); f != nil {
		x.comm.engine.Abort(f)
		return opError(engine.CloseWindow.String(), f)
	}
	k := barrier(new(call))
	k.RunErrand(engine.CloseWindow)
	k.Digest = uint64(x.core.ID())
	return k.conclude(ctx, x.comm)
}
