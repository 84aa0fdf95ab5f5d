package engine

import "github.com/goccl/goccl/internal/transport"

// A loopback is the stream from a rank to itself.
type loopback struct {
	held transport.Message
	full bool
}

func (l *loopback) Send(m *transport.Message) bool {
	if l.full {
		return false
	}
	l.held.Tag, l.held.Data.Bytes, l.full = m.Tag, append(l.held.Data.Bytes[:0], m.Data.Bytes...), true
	return true
}

func (l *loopback) Recv(m *transport.Message, _ []byte) bool {
	*m = l.held
	return l.full
}

func (l *loopback) Release()             { l.full = false }
func (l *loopback) Returned(uint64) bool { return true }
func (l *loopback) Watch(transport.Bell) {}
func (l *loopback) Poll() error          { return nil }
