package member

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/goccl/goccl/internal/fault"
)

// protocol changes whenever ranks of two versions could misread each other.
const protocol = 1

// handshakeTimeout is how long a stranger can hold a connection.
const handshakeTimeout = 30 * time.Second

// A service is what a connection is for.
type service int

const (
	controlService service = iota
	dataService
	numServices
)

// A hello opens every connection, and a verdict answers it.
type (
	hello struct {
		Protocol   int
		Job        string // empty in the rendezvous
		Rank, Size int
		To         int
		Service    service
	}
	verdict struct {
		Refusal *fault.Fault `json:",omitempty"`
		Crossed bool         `json:",omitempty"` // the connection in the other direction wins
	}
)

var errCrossed = errors.New("the peer dialled at the same time")

// greet is the dialling side of a handshake. It returns the connection to use
// from then on, and closes conn if it fails.
func (m *Member) greet(ctx context.Context, conn net.Conn, h hello) (net.Conn, error) {
	return guard(ctx, conn, func() (net.Conn, error) {
		secure := tls.Client(conn, m.tls)
		var v verdict
		if err := writeJSON(secure, h); err != nil {
			return nil, err
		}
		switch err := readJSON(secure, &v); {
		case err != nil:
			return nil, err
		case v.Refusal != nil:
			return nil, v.Refusal
		case v.Crossed:
			return nil, errCrossed
		case h.Service == controlService:
			return secure, nil
		}
		// Data flows outside TLS. This byte tells the other side that it can
		// start, because TLS here has read its last.
		_, err := conn.Write([]byte{0})
		return conn, err
	})
}

// welcome is the listening side of a handshake. The hello's rank is negative
// unless the peer was admitted.
func (m *Member) welcome(conn net.Conn) (h hello, _ net.Conn, err error) {
	admitted := false
	conn, err = guard(m.life, conn, func() (net.Conn, error) {
		secure := tls.Server(conn, m.tls)
		if err := readJSON(secure, &h); err != nil {
			return nil, err
		}
		v := m.judge(h)
		admitted = v == verdict{}
		switch err := writeJSON(secure, v); {
		case err != nil:
			return nil, err
		case !admitted:
			if h.Job == "" && v.Refusal != nil && v.Refusal.Kind == fault.Mismatch {
				_ = m.world.Fail(v.Refusal) // or the others would wait for this rank in vain
			}
			return nil, errors.New("turned away")
		case h.Service == controlService:
			return secure, nil
		}
		_, err := conn.Read(make([]byte, 1))
		return conn, err
	})
	if !admitted {
		h.Rank = -1
	}
	return h, conn, err
}

// guard runs a handshake within its time, and only with this user's processes.
func guard(ctx context.Context, conn net.Conn, handshake func() (net.Conn, error)) (result net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	if err = checkUser(conn); err == nil {
		result, err = handshake()
	}
	if !stop() {
		err = fmt.Errorf("handshake: %w", ctx.Err())
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return result, nil
}

// judge decides on a hello, and books the connection if it is to be made.
func (m *Member) judge(h hello) verdict {
	m.mu.Lock()
	defer m.mu.Unlock()
	refuse := func(kind fault.Kind, format string, args ...any) verdict {
		return verdict{Refusal: fault.New(kind, []int{h.Rank}, format, args...)}
	}
	switch {
	case h.Job != m.id || h.To != m.Rank:
		return refuse(fault.Invalid, "rank %d reached a rank of another job", h.Rank)
	case h.Protocol != protocol:
		return refuse(fault.Mismatch, "rank %d speaks protocol %d and rank %d protocol %d", h.Rank, h.Protocol, m.Rank, protocol)
	case h.Size != m.Size:
		return refuse(fault.Mismatch, "rank %d expects %d ranks and rank %d expects %d", h.Rank, h.Size, m.Rank, m.Size)
	case h.Rank < 0 || h.Rank >= m.Size || h.Rank == m.Rank:
		return refuse(fault.Invalid, "rank %d is out of range", h.Rank)
	case h.Service != controlService && (h.Service != dataService || m.id == ""):
		return refuse(fault.Invalid, "service %d is not on offer", h.Service)
	}
	switch state := &m.peers[h.Rank].pairing[h.Service]; {
	case *state == idle || *state == dialling && m.Rank < h.Rank:
		*state = paired
		m.pairings++
		return verdict{}
	case m.id == "":
		return refuse(fault.Invalid, "another process has joined as rank %d", h.Rank)
	default:
		return verdict{Crossed: true}
	}
}
