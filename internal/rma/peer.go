package rma

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/member"
	"github.com/goccl/goccl/internal/transport"
)

// A peer is the hub's dealings with one other rank.
//
// On a network each of the two has a stream for its requests and their replies,
// so that a reply never waits behind a request. On shared memory one stream
// carries the windows' descriptors, and nudges for sleepers.
type peer struct {
	hub    *Hub
	rank   int
	shared bool

	opening sync.Mutex
	opened  atomic.Bool
	heard   atomic.Bool // a reply has come
	sharer  transport.Sharer
	fault   atomic.Pointer[fault.Fault] // why it is over; the streams have been shut

	posting sync.Mutex // guards origin, but for its queue's producers
	origin

	serving sync.Mutex // guards target
	target

	brokenAt time.Time // the steward's
}

func newPeer(h *Hub, rank int) *peer {
	p := &peer{hub: h, rank: rank}
	_, p.shared = slices.BinarySearch(h.Neighbours, rank)
	p.executed, p.acked, p.asked = h.FirstEntry, h.FirstEntry, h.FirstEntry
	return p
}

func (p *peer) link() transport.Link { return p.hub.links.Link(p.hub.group.Ranks()[p.rank]) }

// streamIDs returns those of the streams for the peer's requests and this rank's.
func (p *peer) streamIDs() []uint64 {
	g := p.hub.group
	ids := []uint64{g.StreamID(member.OneSidedChannel), g.StreamID(member.OneSidedChannel + 1)}
	if p.shared {
		return ids[:1]
	}
	if p.rank > g.Rank {
		slices.Reverse(ids)
	}
	return ids
}

// open reports whether the streams can be used, and opens them if it can. They
// stay usable while the caller holds one of the peer's locks.
func (p *peer) open() bool {
	return p.fault.Load() == nil && p.hub.group.Fault() == nil && (p.opened.Load() || p.connect())
}

func (p *peer) connect() bool {
	p.opening.Lock()
	defer p.opening.Unlock()
	link := p.link()
	if link == nil || p.opened.Load() {
		return p.opened.Load()
	}
	var streams [2]transport.Stream
	for i, id := range p.streamIDs() {
		var err error
		if streams[i], err = link.Open(id, p.hub.arena); err != nil {
			_ = p.hub.group.Fail(fault.OnRank(p.hub.group.Rank, err))
			return false
		}
	}
	p.replies.stream, p.requests.stream = streams[0], streams[1]
	p.sharer, _ = streams[0].(transport.Sharer)
	p.opened.Store(true)
	return true
}

// post sends what is ready and reads the replies, unless another goroutine is at
// it, and reports whether anything happened. The caller needs the operations
// before the given position.
func (p *peer) post(needed uint64) bool {
	if p.queue.Load() == nil || !p.posting.TryLock() {
		return false
	}
	defer p.posting.Unlock()
	p.needed = max(p.needed, needed)
	return p.open() && p.drive()
}

// execute is the same for the peer's requests.
func (p *peer) execute() bool {
	if !p.serving.TryLock() {
		return false
	}
	defer p.serving.Unlock()
	return p.open() && p.serve()
}

func (p *peer) turn() bool {
	posted := p.post(0)
	return p.execute() || posted
}
