package rma

import (
	"context"
	"sync/atomic"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/wait"
)

// Fence orders this rank's earlier operations before its later ones. A queue does
// so anyway, and on shared memory it takes any atomic read-modify-write.
func (h *Hub) Fence() {
	var barrier atomic.Int32
	barrier.Add(1)
	h.Poll()
}

// Latest returns the event of all operations so far on a rank.
func (h *Hub) Latest(rank int) Event {
	if p := h.peers[rank].Load(); p != nil {
		return p.latest()
	}
	return Event{}
}

// Drain waits for all operations so far, to one rank or, if that is negative, to all.
func (h *Hub) Drain(ctx context.Context, rank int) *fault.Fault {
	h.Fence()
	defer h.attend()
	for _, posting := range []bool{true, false} {
		for _, p := range *h.met.Load() {
			switch e := p.latest(); {
			case e.peer == nil || rank >= 0 && p.rank != rank:
			case posting:
				p.post(e.position) // so that the round trips overlap
			default:
				if f := e.Wait(ctx); f != nil {
					return f
				}
			}
		}
	}
	return h.failure()
}

// Close finishes this rank's operations within the peer timeout, and releases
// the hub and its windows. It returns the fault if it ran out of time.
func (h *Hub) Close() (unsent *fault.Fault) {
	windows := h.Windows()
	for _, w := range windows {
		w.Seal()
	}
	ctx, cancel := wait.Parting(h.PeerTimeout)
	defer cancel()
	for _, p := range *h.met.Load() {
		if f := p.latest().Wait(ctx); f != nil && f.Kind == fault.TimedOut && !f.Secondhand {
			unsent = f
		}
	}
	for _, p := range *h.met.Load() {
		p.part(ctx)
	}
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.steward.dismiss()
	h.stopAll(fault.CommClosed)
	for _, w := range h.Windows() {
		w.Release()
	}
	h.arena.Close()
	return unsent
}
