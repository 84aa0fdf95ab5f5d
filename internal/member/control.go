package member

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"
)

// A control is a connection of the control plane.
type control struct {
	raw     net.Conn
	pending chan struct{} // holds a token while the peer's outbox has notes
	done    chan struct{} // closed when the connection has ended
	silence int           // heartbeats since the peer was last heard
}

func (m *Member) startControl(rank int, conn net.Conn) {
	c := &control{raw: conn.(*tls.Conn).NetConn(), pending: make(chan struct{}, 1), done: make(chan struct{})}
	p := &m.peers[rank]
	p.control, p.pairing[controlService] = c, paired
	c.pending <- struct{}{}
	if f := m.world.SecondhandFault(); f != nil {
		m.tell(rank, note{Failure: &groupFailure{m.world.ID, *f}})
	}
	if m.farewell != nil {
		m.tell(rank, *m.farewell)
	}
	m.workers.Go(func() { m.write(rank, c, conn) })
	m.workers.Go(func() { m.read(rank, c, conn) })
}

// tell queues a note, so that a peer that does not read holds nobody up.
func (m *Member) tell(rank int, n note) {
	p := &m.peers[rank]
	p.outbox = append(p.outbox, n)
	if p.control != nil {
		select {
		case p.control.pending <- struct{}{}:
		default:
		}
	}
}

// tellAll tells the peers that are connected.
func (m *Member) tellAll(n note) {
	for rank := range m.peers {
		if m.peers[rank].control != nil {
			m.tell(rank, n)
		}
	}
}

// Flush waits a moment for the notes so far to be written. A rank calls it
// before it reports a fault, so that the news gets out ahead of its own exit.
func (m *Member) Flush() {
	ctx, cancel := context.WithTimeout(m.life, 30*time.Millisecond)
	defer cancel()
	written := map[*control]chan struct{}{}
	m.mu.Lock()
	for rank := range m.peers {
		if c := m.peers[rank].control; c != nil {
			written[c] = make(chan struct{})
			m.tell(rank, note{written: written[c]})
		}
	}
	m.mu.Unlock()
	for c, marker := range written {
		select {
		case <-marker:
		case <-c.done:
		case <-ctx.Done():
		}
	}
}

func (m *Member) write(rank int, c *control, conn net.Conn) {
	for {
		select {
		case <-c.pending:
		case <-c.done:
			return
		}
		m.mu.Lock()
		notes := m.peers[rank].outbox
		m.peers[rank].outbox = nil
		m.mu.Unlock()
		for _, n := range notes {
			if n.written != nil {
				close(n.written)
			} else if writeJSON(conn, n) != nil {
				return // the reader will learn why
			}
		}
	}
}

func (m *Member) read(rank int, c *control, conn net.Conn) {
	defer close(c.done)
	defer c.raw.Close()
	defer context.AfterFunc(m.life, func() { c.raw.Close() })()
	for ended := false; !ended; {
		var n note
		err := readJSON(conn, &n)
		m.update(func() {
			c.silence = 0
			if err != nil {
				m.lose(rank, "exited without closing, or its connection broke")
			} else {
				m.handle(rank, &n)
			}
			if ended = err != nil || n.Goodbye; ended {
				m.peers[rank].control, m.peers[rank].outbox = nil, nil
			}
		})
	}
}

func (m *Member) handle(from int, n *note) {
	m.meeting.handle(m, from, n)
	if n.Ask != nil {
		m.answer(from, *n.Ask)
	}
	if n.Leaving != nil {
		if g := m.groups[*n.Leaving]; g != nil {
			g.hearLeaving(from)
		}
	}
	if n.Status != nil {
		if g := m.groups[n.Status.Group]; g != nil {
			g.hear(from, n.Status.Status)
		}
	}
	if n.Failure != nil {
		m.hearFailure(n.Failure)
	}
	if n.Lost != nil && n.Lost.Rank >= 0 && n.Lost.Rank < m.Size {
		m.lose(n.Lost.Rank, n.Lost.Why)
	}
	if n.Goodbye {
		m.peers[from].gone = "has left the job"
	}
}

// beat sends heartbeats and loses the peers that stay silent. It counts beats
// rather than time, so a job that is suspended as a whole loses nobody.
func (m *Member) beat(interval time.Duration) {
	for sleep(m.life, interval) {
		m.update(func() {
			for rank := range m.peers {
				c := m.peers[rank].control
				if c == nil {
					continue
				}
				if len(m.peers[rank].outbox) == 0 {
					m.tell(rank, note{})
				}
				if m.PeerTimeout > 0 && time.Duration(c.silence)*interval >= m.PeerTimeout {
					m.lose(rank, fmt.Sprintf("has been silent for %v", m.PeerTimeout))
				}
				c.silence++
			}
		})
	}
}
