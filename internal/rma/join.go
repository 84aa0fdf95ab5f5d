package rma

import (
	"context"
	"slices"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/mem"
)

// Make returns this rank's part of a new window. It must be followed by Join, on
// all ranks in the same order, or by Abandon.
func (h *Hub) Make(w *Window, length int) error {
	region, err := mem.NewExposure(headerBytes + length*w.ElemSize)
	if err != nil {
		return err
	}
	w.hub, w.group, w.region, w.panes = h, h.group, region, make([]*pane, h.size())
	w.own = newPane(region.Bytes(), length*w.ElemSize)
	w.panes[h.group.Rank] = w.own
	return nil
}

// Join exchanges the window's memory with the ranks of this host, once all have
// agreed to make it. Peers may use it afterwards. A failure is the communicator's.
func (w *Window) Join(ctx context.Context, lengths []int) *fault.Fault {
	h := w.hub
	defer w.region.Unshare()
	mappings := make([]*mem.Mapping, h.size())
	var f *fault.Fault
	for _, take := range []bool{false, true} {
		for _, rank := range h.Neighbours {
			if f == nil && rank != h.group.Rank {
				mappings[rank], f = w.trade(ctx, h.peer(rank), take)
			}
		}
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if f == nil && h.closed {
		f = fault.CommClosed
	}
	for rank, m := range mappings {
		switch {
		case m == nil:
		case f != nil:
			m.Retire()
		case len(m.Bytes)-headerBytes < lengths[rank]*w.ElemSize:
			f = fault.New(fault.Mismatch, []int{rank}, "rank %d shared less memory than it announced", rank)
			m.Retire()
		default:
			w.panes[rank] = newPane(m.Bytes, lengths[rank]*w.ElemSize)
			w.panes[rank].mapping = m
		}
	}
	if f != nil {
		return h.group.Fail(f)
	}
	h.joined++
	w.id, w.Lengths = h.joined, lengths
	h.setWindows(append(slices.Clone(h.Windows()), w))
	return nil
}

// Abandon gives up a window that the ranks did not agree to make.
func (w *Window) Abandon() {
	w.region.Unshare()
	w.Release()
}

// trade gives a neighbour this rank's memory, or takes the neighbour's.
func (w *Window) trade(ctx context.Context, p *peer, take bool) (m *mem.Mapping, f *fault.Fault) {
	var err error
	f = w.hub.await(ctx, &wish{what: "making a window", peer: p}, func() bool {
		p.serving.Lock()
		defer p.serving.Unlock()
		switch {
		case !p.open():
			return false
		case take:
			m = p.sharer.Shared()
			return m != nil
		}
		err = p.sharer.Share(w.region)
		return true
	})
	if err != nil {
		f = fault.OnRank(w.group.Rank, err)
	}
	return m, f
}
