// Package member knows who is in the job. It brings the ranks together,
// authenticates them, connects any two on demand, and spreads the news of
// failures over the control plane.
//
// Every rank has a control connection to rank 0, from the rendezvous, and makes
// one to any rank that keeps it waiting. So each rank's death is seen by
// someone, and a waiting rank depends on no third one to learn why.
package member

import (
	"context"
	"crypto/tls"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/goccl/goccl/internal/fault"
)

// Config is what a rank must know to join.
type Config struct {
	Rank, Size int
	Root       string       // host:port where rank 0 listens
	Listener   net.Listener // if not nil, rank 0 already listens there
	Secret     []byte       // may be empty on one host

	// Shared and Network allow data connections by Unix socket and by TCP.
	Shared, Network bool
	// Settings must be the same on all ranks.
	Settings    string
	PeerTimeout time.Duration // zero for none

	// Connected takes over each data connection. It must not block, and
	// must close the connection if it fails.
	Connected func(peer int, conn net.Conn) error
}

// A Member is one rank's place in a job. It is safe for concurrent use.
type Member struct {
	Config
	tls *tls.Config

	life    context.Context // ends with Close
	end     context.CancelFunc
	workers sync.WaitGroup

	mu        sync.Mutex
	changed   chan struct{} // closed and replaced whenever news arrives
	id        string        // of the job; empty during the rendezvous
	peers     []peer
	groups    map[uint64]*Group
	world     *Group
	history   history
	meeting   meeting
	listeners []net.Listener
	pairings  int   // connections being made, which the peer may already count on
	farewell  *note // set by Close
}

// A peer is what this rank knows of another.
type peer struct {
	socket  string // its abstract Unix socket
	address string // where it listens for TCP
	host    int    // the lowest rank of its host

	pairing [numServices]pairing
	control *control
	outbox  []note // for when control is connected

	gone string // why it can no longer be reached, if so
	lost bool   // it went without a goodbye
}

// World returns the group of all ranks.
func (m *Member) World() *Group { return m.world }

// Hosts returns for each rank the lowest rank of its host.
func (m *Member) Hosts() []int {
	hosts := make([]int, m.Size)
	for rank := range hosts {
		hosts[rank] = m.peers[rank].host
	}
	return hosts
}

// SharesMemory reports whether data connections to peer are Unix sockets.
func (m *Member) SharesMemory(peer int) bool { return m.Shared && m.sameHost(peer) }

func (m *Member) sameHost(peer int) bool { return m.peers[peer].host == m.peers[m.Rank].host }

// Changed returns a channel that is closed at the next news: a fault, a status,
// a connection made or a rank gone.
func (m *Member) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}

// update makes a change under the lock and wakes all who wait for news.
func (m *Member) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	close(m.changed)
	m.changed = make(chan struct{})
}

// lose records that a rank died or fell silent, and tells everyone.
func (m *Member) lose(rank int, why string) {
	p := &m.peers[rank]
	if p.lost || m.farewell != nil {
		return
	}
	p.lost, p.gone = true, why
	m.tellAll(note{Lost: &loss{rank, why}})
	for _, g := range m.groups {
		g.noticeLoss(rank)
	}
}

// Close says goodbye and gives the peers until ctx ends to hear it.
func (m *Member) Close(ctx context.Context) {
	m.update(func() {
		m.farewell = &note{Goodbye: true, Status: m.history.latest()}
		m.tellAll(*m.farewell)
		m.stopListening()
	})
	for news := m.Changed(); !m.parted() && ctx.Err() == nil; news = m.Changed() {
		select {
		case <-news:
		case <-ctx.Done():
		}
	}
	m.end()
	m.workers.Wait()
}

// parted reports whether no peer is left that would take the end of a
// connection for this rank's death.
func (m *Member) parted() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pairings == 0 && !slices.ContainsFunc(m.peers, func(p peer) bool { return p.control != nil && !p.lost })
}

func (m *Member) stopListening() {
	for _, l := range m.listeners {
		l.Close()
	}
	m.listeners = nil
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// backoff returns the pause that follows the given one between attempts.
func backoff(pause time.Duration) time.Duration {
	return min(pause+pause/2+500*time.Microsecond, 250*time.Millisecond)
}

func lostFault(rank int, why string) *fault.Fault {
	return fault.New(fault.PeerLost, []int{rank}, "rank %d %s", rank, why)
}
