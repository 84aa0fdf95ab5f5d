package rma

import (
	"slices"

	"github.com/goccl/goccl/internal/kernel"
)

// vet finds the current record's window, and returns what is wrong with the record.
func (p *peer) vet() string {
	r := &p.current
	if p.window == nil || p.window.id != r.window || p.window.closed.Load() {
		windows := p.hub.Windows()
		i := slices.IndexFunc(windows, func(w *Window) bool { return w.id == r.window })
		if i < 0 {
			return "an operation on a window that is closed"
		}
		p.window = windows[i]
	}
	w, size := p.window, r.size
	if r.kind.signals() {
		size = 8
	}
	switch limit := uint64(len(w.own.data)); {
	case r.kind >= numKinds || r.kind.signals() != w.Signals:
		return "an operation that " + w.String() + " does not have"
	case r.offset > limit || size > limit-r.offset:
		return "an operation outside " + w.String()
	case r.kind.signals() && (r.offset%8 != 0 || r.size != ValueBytes || len(p.unread) < recordBytes+ValueBytes):
		return "a malformed signal"
	case r.kind == PutReduce && (kernel.For(w.Type, r.by) == nil || (r.offset|size)%uint64(w.ElemSize) != 0):
		return "a malformed reduction"
	}
	return ""
}
