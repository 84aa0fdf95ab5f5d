package rma

import (
	"context"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/wait"
)

// A wish is what a goroutine waits for.
type wish struct {
	what     string
	peer     *peer  // that must do something, if it is a certain one
	position uint64 // in its queue
	signals  *Window
	lock     bool // whose holder wakes nobody
}

// await returns nil once done holds.
func (h *Hub) await(ctx context.Context, w *wish, done func() bool) *fault.Fault {
	if done() {
		return nil
	}
	networked := h.networked()
	s := wait.Spinner{Manners: h.Manners}
	defer s.Stop()
	for {
		if networked {
			if h.help(w, s.Looked()) {
				s.Progress()
			}
			h.attend()
		}
		if done() {
			return nil
		}
		if !s.Again() || (networked || s.Looked()) && (ctx.Err() != nil || h.obstacle(w) != nil) {
			s.Stop()
			return h.sleep(ctx, w, done)
		}
	}
}

// help moves along the traffic that a wish depends on and, now and then, all.
func (h *Hub) help(w *wish, all bool) (moved bool) {
	if p := w.peer; p != nil && !p.shared {
		if moved = p.post(w.position) || p.execute(); moved || !all {
			return moved
		}
	}
	// Others' requests do not count, or a stream of them would put off the timeout.
	h.poll()
	return false
}

// finish is await for work that involves a peer and so cannot just be dropped.
func (h *Hub) finish(ctx context.Context, w *wish, done func() bool) *fault.Fault {
	f := h.await(ctx, w, done)
	if f == nil || f.Secondhand || f.Kind != fault.Canceled && f.Kind != fault.TimedOut {
		return f
	}
	grace, cancel := context.WithTimeout(context.Background(), wait.Grace)
	defer cancel()
	if h.await(grace, w, done) == nil {
		return nil
	}
	_ = h.group.Fail(f)
	_ = h.failure()
	return f
}

// obstacle returns why a wish can never come true, or nil.
func (h *Hub) obstacle(w *wish) *fault.Fault {
	if w.signals != nil {
		return w.signals.Check()
	}
	if f := h.failure(); f != nil || w.peer == nil {
		return f
	}
	return w.peer.fault.Load()
}
