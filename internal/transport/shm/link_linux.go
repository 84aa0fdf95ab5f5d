package shm

import (
	"context"
	"net"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
)

type link struct {
	socket
	readerDone chan struct{}

	table   sync.Mutex
	streams map[uint64]*entry // until both ends have shut them
	err     error
}

type entry struct {
	stream
	shutHere, shutThere bool
}

// NewLink takes over a Unix connection to a peer that has proved itself.
func NewLink(conn net.Conn) (transport.Link, error) {
	l := &link{readerDone: make(chan struct{}), streams: map[uint64]*entry{}}
	l.conn, l.drained = conn.(*net.UnixConn), make(chan struct{})
	close(l.drained)
	go l.read()
	return l, nil
}

func (l *link) Traits() transport.Traits { return transport.Traits{Name: "shm", Inline: inlineBytes} }

func (l *link) Open(id uint64, arena *mem.Arena) (transport.Stream, error) {
	l.table.Lock()
	s := &l.entry(id).stream
	l.table.Unlock()
	return s, s.open(arena)
}

func (l *link) Shut(id uint64) {
	l.table.Lock()
	defer l.table.Unlock()
	if e := l.entry(id); !e.shutHere {
		e.shutHere = true
		e.unmap()
		l.post(record{Kind: shutStream, Stream: id})
		l.retire(e)
	}
}

func (l *link) Close(ctx context.Context) {
	// Whatever the peer needs is in its mappings, or in the socket's queue.
	select {
	case <-l.flushed():
	case <-ctx.Done():
	}
	l.conn.Close()
	<-l.flushed()
	<-l.readerDone
	for _, e := range l.streams {
		e.unmap()
	}
}

func (l *link) entry(id uint64) *entry {
	e := l.streams[id]
	if e == nil {
		e = &entry{stream: stream{link: l, id: id, slots: slots{in: &silent}}}
		e.post.end = l.err
		l.streams[id] = e
	}
	return e
}

func (l *link) retire(e *entry) {
	if e.shutHere && e.shutThere {
		delete(l.streams, e.id)
	}
}

// read hands each record to its stream until the socket ends.
func (l *link) read() {
	defer close(l.readerDone)
	payload, rights := make([]byte, recordBytes), make([]byte, unix.CmsgSpace(4))
	for {
		d, err := l.receive(payload, rights)
		if err != nil {
			l.conn.Close() // tells a peer that is still there
			l.end(err)
			return
		}
		l.deliver(d)
	}
}

func (l *link) deliver(d delivery) {
	l.table.Lock()
	defer l.table.Unlock()
	e := l.entry(d.Stream)
	e.post.update(func() {
		switch {
		case d.Kind == shutStream:
			e.shutThere, e.post.end = true, transport.ErrShut
		case d.Kind == wakeUp:
		case !e.shutHere:
			e.post.records = append(e.post.records, d)
		case d.mapping != nil:
			d.mapping.Release()
		}
	})
	l.retire(e)
}

func (l *link) end(err error) {
	l.table.Lock()
	defer l.table.Unlock()
	l.err = err
	for _, e := range l.streams {
		if !e.shutThere {
			e.post.update(func() { e.post.end = err })
		}
	}
}
