package engine

import (
	"slices"

	"github.com/goccl/goccl/internal/mem"
)

const cacheLine = 64

// bankBytes returns the size of a bank, which must hold a cache line for each
// block of the widest plan.
func bankBytes(ranks int) int { return roundUp(max(1<<20, 2*ranks*cacheLine), mem.PageSize) }

// The loans that a port can have outstanding. A stage has a ledger per bank.
const (
	stageLedgers = 0
	callerLedger = 2 // on a lane
	bulkLedgers  = 2 // in the office
	numLedgers   = 4
)

// reclaim takes the caller's memory back from a peer that may never return it.
func reclaim(lent []byte) {
	if err := mem.Reclaim(lent); err != nil {
		panic("goccl: cannot take lent memory back from a peer: " + err.Error())
	}
}

// loans tracks the messages through which peers read one stretch of memory.
type loans struct {
	ledger  int // index into each port's tickets
	holders []*port
}

// add records the latest message sent on p.
func (l *loans) add(p *port) {
	if p.tickets[l.ledger] == 0 {
		l.holders = append(l.holders, p)
	}
	p.tickets[l.ledger] = p.sent
}

// addNext records the message that will be sent next on p.
func (l *loans) addNext(p *port) {
	l.add(p)
	p.tickets[l.ledger] = p.sent + 1
}

// pending returns a port that has not returned the memory, or nil.
func (l *loans) pending() *port {
	for i, p := range slices.Backward(l.holders) {
		if !p.Returned(p.tickets[l.ledger]) {
			return p
		}
		p.tickets[l.ledger], l.holders = 0, l.holders[:i]
	}
	return nil
}

// A stage holds what peers cannot read where it lies. It fills one of two banks
// while they finish with the other.
type stage struct {
	banks [2]bank
	bank  *bank // the one being filled
	used  int

	blocker *port // why the last take failed
}

type bank struct {
	mem.Span
	loans
	committed int
}

func (s *stage) init(arena *mem.Arena, size, ledgers int) (err error) {
	for i := range s.banks {
		s.banks[i].ledger = ledgers + i
		if s.banks[i].Span, err = arena.Take(size); err != nil {
			return err
		}
	}
	s.bank = &s.banks[0]
	return nil
}

// take returns size bytes within the first limit bytes of a bank, or else the
// port to wait for. A low limit keeps the stage in the cache.
func (s *stage) take(size, limit int) (_ mem.Span, blocker *port, err error) {
	if s.used+size > limit {
		other := &s.banks[1-s.bank.ledger%2]
		if blocker = other.pending(); blocker != nil {
			return mem.Span{}, blocker, nil
		}
		s.bank, s.used = other, 0
	}
	b, start := s.bank, s.used
	if s.used += roundUp(size, cacheLine); s.used > b.committed {
		upTo := min(roundUp(2*s.used, 64<<10), len(b.Bytes))
		if err := b.Slice(b.committed, upTo).Commit(); err != nil {
			return mem.Span{}, nil, err
		}
		b.committed = upTo
	}
	return b.Slice(start, start+size), nil, nil
}

// rewind starts the bank over if the peers are done with it. Its lines are then
// the likeliest to be in this core's cache.
func (s *stage) rewind() {
	if s.bank.pending() == nil {
		s.used = 0
	}
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
