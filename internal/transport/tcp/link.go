package tcp

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/internal/wait"
)

// A socket is a connection that never blocks. Its link serialises the calls.
type socket interface {
	// read and write fill or empty a and then b, as far as they can now.
	read(a, b []byte) (int, error)
	write(a, b []byte) (int, error)
	// watch has the link attended once, on another goroutine, when there is
	// something to read or, if asked, room to write.
	watch(writable bool)
	closeWrite()
	close()
}

type link struct {
	mu      sync.Mutex
	sock    socket
	streams map[uint64]*stream // until both ends have shut them
	latest  *stream
	in      incoming
	out     outgoing
	err     error

	// At all times the timer runs or the socket is watched, so that the link is
	// attended in the end.
	driven    bool // a caller has come since the link last looked
	suspected bool // and before that, too
	timer     *time.Timer
	naps      wait.Naps
	watched   []*stream // those with a bell
}

// NewLink takes over a connection to a peer that has proved itself.
func NewLink(conn net.Conn) (transport.Link, error) { return newLink(conn, newSocket) }

func newLink(conn net.Conn, wrap func(conn net.Conn, attend func()) (socket, error)) (_ transport.Link, err error) {
	l := &link{streams: map[uint64]*stream{}}
	l.in.space = make([]byte, readAhead)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sock, err = wrap(conn, l.attend); err != nil {
		return nil, err
	}
	l.timer = time.AfterFunc(time.Hour, l.tick)
	l.timer.Reset(handOver) // only now may it fire, since tick reads the field without the lock
	return l, nil
}

func (l *link) Traits() transport.Traits {
	return transport.Traits{Name: "tcp", Inline: transport.MaxMessage}
}

func (l *link) Open(id uint64, _ *mem.Arena) (transport.Stream, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stream(id), nil
}

func (l *link) Shut(id uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.stream(id); !s.shutHere {
		s.shut()
		l.retire(s)
	}
}

// Close waits for the peer to close in turn, which it does on reading the end.
// Closing any earlier could reset the connection and lose what was sent.
func (l *link) Close(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	closer, bell, finished := new(stream), transport.NewBell(), false
	for l.pull(nil); l.err == nil && ctx.Err() == nil; l.pull(nil) {
		if !finished && l.push() {
			l.sock.closeWrite()
			finished = true
		}
		l.watch(closer, bell)
		l.mu.Unlock()
		select {
		case <-bell:
		case <-ctx.Done():
		}
		l.mu.Lock()
	}
	l.end(net.ErrClosed)
}

func (l *link) stream(id uint64) *stream {
	if l.latest == nil || l.latest.id != id {
		if l.latest = l.streams[id]; l.latest == nil {
			l.latest = &stream{link: l, id: id}
			l.streams[id] = l.latest
		}
	}
	return l.latest
}

func (l *link) retire(s *stream) {
	if s.shutHere && s.shutThere {
		delete(l.streams, s.id)
		l.latest = nil
	}
}

func (l *link) end(err error) {
	if l.err == nil {
		l.err = err
		l.timer.Stop()
		l.sock.close()
		l.ringAll()
	}
}
