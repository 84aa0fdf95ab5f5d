package rma

import (
	"github.com/goccl/goccl/internal/transport"
)

// nudge wakes a rank's sleepers.
func (h *Hub) nudge(rank int) {
	if rank == h.group.Rank {
		h.wakeAll()
		return
	}
	p := h.peer(rank)
	p.serving.Lock()
	defer p.serving.Unlock()
	if p.open() {
		p.replies.stream.Send(&nudge) // a stream that is full has nudges enough
	}
}

var nudge transport.Message

// takeNudges reports whether there were any.
func (h *Hub) takeNudges() (nudged bool) {
	for _, p := range h.acquaintances() {
		for p.shared && p.takeNudge() {
			nudged = true
		}
	}
	return nudged
}

func (p *peer) takeNudge() bool {
	p.serving.Lock()
	defer p.serving.Unlock()
	if !p.open() || !p.replies.stream.Recv(&p.request, nil) {
		return false
	}
	p.replies.stream.Release()
	return true
}
