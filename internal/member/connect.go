package member

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/goccl/goccl/internal/fault"
)

// pairing is the state of the one connection per peer and service. Either rank
// may dial. If both do, the higher rank's call goes through.
type pairing uint8

const (
	idle pairing = iota
	dialling
	paired
)

// newsGrace is how long an unreachable rank is given before it takes the blame.
// It may have left because of a fault whose news is still on the way.
const newsGrace = 100 * time.Millisecond

// Connect starts making the data connection to a peer, unless that is under
// way. It ends in Config.Connected, or with the peer gone.
func (m *Member) Connect(peer int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.connect(peer, dataService)
}

func (m *Member) connect(rank int, s service) {
	p := &m.peers[rank]
	if p.pairing[s] != idle || p.gone != "" || m.farewell != nil {
		return
	}
	p.pairing[s] = dialling
	m.pairings++
	network, address := "tcp", p.address
	if localSockets && m.sameHost(rank) && (m.Shared || s == controlService) {
		network, address = "unix", p.socket
	}
	h := m.hello(rank, s)
	m.workers.Go(func() {
		defer m.endPairing()
		ctx := m.life
		if m.PeerTimeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, m.PeerTimeout)
			defer cancel()
		}
		hopeless := func(err error) bool { return isRefused(err) || errors.Is(err, syscall.EMFILE) }
		if conn, err := m.dial(ctx, network, address, h, hopeless); !errors.Is(err, errCrossed) {
			m.adopt(rank, s, conn, err)
		}
	})
}

func (m *Member) endPairing() { m.update(func() { m.pairings-- }) }

func (m *Member) hello(to int, s service) hello {
	return hello{Protocol: protocol, Job: m.id, Rank: m.Rank, Size: m.Size, To: to, Service: s}
}

// dial tries until it has an answer from a rank, a hopeless error, or ctx ends.
// Then it returns the last error that was not ctx's.
func (m *Member) dial(ctx context.Context, network, address string, h hello, hopeless func(error) bool) (net.Conn, error) {
	var dialer net.Dialer
	var last error
	for pause := backoff(0); ; pause = backoff(pause) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err == nil {
			conn, err = m.greet(ctx, conn, h)
		}
		_, refusal := errors.AsType[*fault.Fault](err)
		if err == nil || refusal || errors.Is(err, errCrossed) || errors.Is(err, errWrongSecret) || hopeless(err) {
			return conn, err
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if !sleep(ctx, pause) {
			return nil, last
		}
	}
}

// listen accepts connections on l until the member stops listening.
func (m *Member) listen(l net.Listener) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listeners = append(m.listeners, l)
	m.workers.Go(func() {
		serve(m.life, l, func(conn net.Conn) {
			m.workers.Go(func() {
				if h, conn, err := m.welcome(conn); h.Rank >= 0 {
					m.adopt(h.Rank, h.Service, conn, err)
					m.endPairing()
				}
			})
		})
	})
}

func serve(ctx context.Context, l net.Listener, handle func(net.Conn)) {
	for {
		switch conn, err := l.Accept(); {
		case err == nil:
			handle(conn)
		case errors.Is(err, net.ErrClosed) || !sleep(ctx, 10*time.Millisecond):
			return
		}
	}
}

// adopt puts a connection to its use, or gives the peer up.
func (m *Member) adopt(rank int, s service, conn net.Conn, err error) {
	if err == nil && s == dataService {
		err = m.Connected(rank, conn)
	}
	if err != nil && !sleep(m.life, newsGrace) {
		return
	}
	m.update(func() {
		switch p := &m.peers[rank]; {
		case err == nil && s == controlService:
			m.startControl(rank, conn)
		case err == nil:
		case m.id == "": // it may try to join again
			p.pairing[s] = idle
		case p.gone != "":
		case isRefused(err):
			p.gone = "has exited or left the job"
		default:
			m.lose(rank, fmt.Sprintf("cannot be reached from rank %d: %v", m.Rank, err))
		}
	})
}

func isRefused(err error) bool {
	const windowsRefused = syscall.Errno(10061)
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, windowsRefused)
}
