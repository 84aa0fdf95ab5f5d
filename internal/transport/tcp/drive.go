package tcp

import (
	"slices"
	"time"

	"github.com/goccl/goccl/internal/transport"
)

// handOver is how long after the last call a link starts to drive itself. While
// callers poll, a watched socket would wake a thread for every packet.
const handOver = 10 * time.Millisecond

// drive locks the link for a caller.
func (l *link) drive() *link {
	l.mu.Lock()
	l.driven = true
	return l
}

// attend is called when the watched socket is ready.
func (l *link) attend() { l.look(true) }

// tick is called by the timer.
func (l *link) tick() { l.look(false) }

// look drives the link if no caller does.
func (l *link) look(ready bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.err != nil || len(l.bells) > 0 && !ready:
	case l.driven:
		// A caller knows where its bytes belong, so it has one chance to read them.
		l.driven = false
		l.ring()
		l.timer.Reset(handOver)
	default:
		l.push()
		l.pull(nil)
		l.arm()
	}
}

func (l *link) watch(b transport.Bell) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.bells, b) {
		l.bells = append(l.bells, b)
	}
	l.arm()
}

func (l *link) arm() {
	if l.err == nil {
		l.sock.watch(l.out.busy())
	}
}

// ring wakes all who sleep on the link.
func (l *link) ring() {
	for _, b := range l.bells {
		b.Ring()
	}
	l.bells = l.bells[:0]
}
