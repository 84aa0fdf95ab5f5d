// Package rma carries out one-sided operations: put, get and signal.
//
// On memory that a rank of the same host has shared, an operation is a copy or
// an atomic instruction. For a rank on a network it joins that peer's queue, and
// the target's processor executes it. A steward goroutine sees to that whenever
// no caller does.
package rma

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/member"
	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/internal/wait"
)

// Settings are what a hub needs to know of its rank.
type Settings struct {
	Neighbours           []int // the ranks that share memory with it, ascending
	Timeout, PeerTimeout time.Duration
	Manners              wait.Manners

	// Each queue has so many entries, a power of two, and counts from FirstEntry.
	Entries    int
	FirstEntry uint64
}

// DefaultEntries is enough for a queue to stay busy through a round trip.
const DefaultEntries = 4096

// A Hub serves the windows of one communicator. It is safe for concurrent use,
// but windows are made one at a time.
type Hub struct {
	Settings
	group *member.Group
	links transport.Links
	arena *mem.Arena

	peers   []atomic.Pointer[peer] // by rank; nil until needed
	met     atomic.Pointer[[]*peer]
	linked  atomic.Int64 // how many links there were when all had peers
	windows atomic.Pointer[[]*Window]
	joined  uint32 // windows so far

	mu     sync.Mutex // guards closed, and changes to the lists
	closed bool

	dormitory
	steward steward
}

// New starts a hub.
func New(group *member.Group, links transport.Links, settings Settings) (*Hub, error) {
	arena, err := mem.NewArena((len(settings.Neighbours) + 1) * transport.StreamBytes)
	if err != nil {
		return nil, err
	}
	h := &Hub{Settings: settings, group: group, links: links, arena: arena}
	h.peers = make([]atomic.Pointer[peer], h.size())
	h.met.Store(new([]*peer))
	h.setWindows(nil)
	h.steward.start(h)
	return h, nil
}

func (h *Hub) size() int { return len(h.group.Ranks()) }

// Windows returns the open windows, oldest first. The caller must not change the list.
func (h *Hub) Windows() []*Window { return *h.windows.Load() }

// List calls visit for each window that all ranks have made, oldest first.
func (h *Hub) List(visit func(*Window)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.Windows() {
		if w.Lengths != nil {
			visit(w)
		}
	}
}

func (h *Hub) setWindows(list []*Window) { h.windows.Store(&list) }

// peer returns the dealings with another rank, and sees to it that a link is coming.
func (h *Hub) peer(rank int) *peer {
	if p := h.peers[rank].Load(); p != nil {
		return p
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.peers[rank].Load() == nil {
		p := newPeer(h, rank)
		if h.closed {
			p.fault.Store(errClosed)
		} else {
			h.links.Connect(h.group.Ranks()[rank])
		}
		met := append(*h.met.Load(), p)
		h.met.Store(&met)
		h.peers[rank].Store(p)
		h.steward.bell.Ring()
	}
	return h.peers[rank].Load()
}

// acquaintances returns the peers that have a link, or will soon.
func (h *Hub) acquaintances() []*peer {
	if count := int64(h.links.Count()); count != h.linked.Load() {
		for rank, inJob := range h.group.Ranks() {
			if h.links.Link(inJob) != nil {
				h.peer(rank)
			}
		}
		h.linked.Store(count)
	}
	return *h.met.Load()
}

// poll moves all traffic on networks along, and reports whether anything happened.
func (h *Hub) poll() (moved bool) {
	if !h.networked() {
		return false
	}
	for _, p := range h.acquaintances() {
		moved = !p.shared && p.turn() || moved
	}
	return moved
}

var errClosed = &fault.Fault{Kind: fault.Closed}

// failure returns the communicator's fault, if any, once no link holds on to a
// caller's memory.
func (h *Hub) failure() *fault.Fault {
	f := h.group.SecondhandFault()
	if f != nil {
		h.stopAll(f)
	}
	return f
}

func (h *Hub) stopAll(f *fault.Fault) {
	for _, p := range h.acquaintances() {
		p.stop(f)
	}
}

// Fence orders this rank's earlier operations before its later ones. A queue does
// so anyway, and on shared memory it takes any atomic read-modify-write.
func (h *Hub) Fence() {
	var barrier atomic.Int32
	barrier.Add(1)
	h.Poll()
}

// Poll moves the traffic along, for a caller that does not wait.
func (h *Hub) Poll() {
	if h.networked() {
		h.poll()
		h.attend()
	}
}

func (h *Hub) networked() bool { return max(len(h.Neighbours), 1) < h.size() }

// Drain waits for all operations so far, to one rank or, if that is negative, to all.
func (h *Hub) Drain(ctx context.Context, rank int) *fault.Fault {
	h.Fence()
	defer h.attend()
	for _, posting := range []bool{true, false} {
		for _, p := range *h.met.Load() {
			switch e := p.latest(); {
			case e.peer == nil || rank >= 0 && p.rank != rank:
			case posting:
				p.post(e.position) // so that the round trips overlap
			default:
				if f := e.Wait(ctx); f != nil {
					return f
				}
			}
		}
	}
	return h.failure()
}

// Close finishes this rank's operations within the peer timeout, and releases
// the hub and its windows. It returns the fault if it ran out of time.
func (h *Hub) Close() (unsent *fault.Fault) {
	windows := h.Windows()
	for _, w := range windows {
		w.Seal()
	}
	ctx, cancel := wait.Parting(h.PeerTimeout)
	defer cancel()
	for _, p := range *h.met.Load() {
		if f := p.latest().Wait(ctx); f != nil && f.Kind == fault.TimedOut && !f.Secondhand {
			unsent = f
		}
	}
	for _, p := range *h.met.Load() {
		p.part(ctx)
	}
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.steward.dismiss()
	h.stopAll(errClosed)
	for _, w := range h.Windows() {
		w.Release()
	}
	h.arena.Close()
	return unsent
}
