package rma

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/kernel"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/member"
)

// A Window is memory on each rank that all ranks can reach.
type Window struct {
	Tag      string
	Signals  bool
	Type     kernel.Type
	ElemSize int
	Lengths  []int // by rank, in elements

	hub    *Hub
	group  *member.Group
	id     uint32
	region *mem.Region
	own    *pane
	panes  []*pane // by rank; nil for those on a network
	closed atomic.Bool
}

// Make returns this rank's part of a new window, which peers may use at once.
// It must be followed by Join or Abandon, on all ranks in the same order.
func (h *Hub) Make(w *Window, length int) error {
	region, err := mem.NewExposure(headerBytes + length*w.ElemSize)
	if err != nil {
		return err
	}
	w.hub, w.group, w.region, w.panes = h, h.group, region, make([]*pane, h.size())
	w.own = newPane(region.Bytes(), length*w.ElemSize)
	w.panes[h.group.Rank] = w.own

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		region.Unshare()
		region.Retire()
		return errClosed
	}
	w.id = h.joined + 1
	h.setWindows(append(slices.Clone(h.Windows()), w))
	return nil
}

// Join exchanges the window's memory with the ranks of this host, once all have
// agreed to make it. A failure is the communicator's.
func (w *Window) Join(ctx context.Context, lengths []int) *fault.Fault {
	h := w.hub
	h.joined++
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
	for rank, m := range mappings {
		switch {
		case m == nil:
		case f == nil && w.closed.Load():
			f = errClosed
			fallthrough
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
	w.Lengths = lengths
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
		f = fault.New(fault.Aborted, []int{w.group.Rank}, "rank %d: %w", w.group.Rank, err)
	}
	return m, f
}

// Bytes returns a rank's memory, or nil if this rank cannot reach it directly.
func (w *Window) Bytes(rank int) []byte {
	if p := w.panes[rank]; p != nil {
		return p.data
	}
	return nil
}

// Usable reports whether Check would return nil.
func (w *Window) Usable() bool { return !w.closed.Load() && w.group.Fault() == nil }

// Check returns why the window cannot be used, or nil.
func (w *Window) Check() *fault.Fault {
	if w.closed.Load() {
		return fault.New(fault.Closed, nil, "%v is closed", w)
	}
	return w.hub.failure()
}

func (w *Window) String() string {
	if w.Signals {
		return fmt.Sprintf("the set of signals %q", w.Tag)
	}
	return fmt.Sprintf("the window %q", w.Tag)
}

// ID returns the window's number, which is the same on all ranks.
func (w *Window) ID() uint32 { return w.id }

// Hub returns the hub that the window belongs to.
func (w *Window) Hub() *Hub { return w.hub }

// Seal refuses this rank's further use of the window, and ends its waits on it.
// It reports false if that had been done.
func (w *Window) Seal() bool {
	defer w.hub.wakeAll()
	return !w.closed.Swap(true)
}

// Release gives up the window's memory. Its addresses stay valid, so a slice
// that is kept, or a call that comes too late, reaches nothing else.
func (w *Window) Release() {
	h := w.hub
	w.Seal()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(h.Windows(), w) {
		return
	}
	h.setWindows(slices.DeleteFunc(slices.Clone(h.Windows()), func(other *Window) bool { return other == w }))
	w.region.Retire()
	for _, p := range w.panes {
		if p != nil && p.mapping != nil {
			p.mapping.Retire()
		}
	}
}
