package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goccl/goccl/internal/fault"
)

// An office matches a communicator's sends and receives, and moves them along.
//
// Whoever holds the lock does the work of all. A caller keeps it while it spins,
// and gives way as soon as another wants it. Work that the last holder leaves
// behind goes to the clerk.
type office struct {
	spinner
	mu     sync.Mutex
	wanted atomic.Int32 // callers that wait for mu

	ports    ports
	contacts []*contact // by rank; nil until needed
	known    []*contact
	engaged  []*contact // those that are busy, and some that were
	linked   int        // how many there were when all had contacts
	cursor   int        // in known

	posted    queue // receives without a message
	unclaimed queue // messages without a receive
	fromAny   int   // how many of the posted take any source
	bulk      stage
	gauge     gauge
	spares    []*Transfer

	trouble *fault.Fault // found, and not yet acted on
	ended   *fault.Fault // why all orders are refused
	closing bool
	asleep  int // callers
	clerk   clerk
}

func (o *office) lock() {
	if !o.mu.TryLock() {
		o.wanted.Add(1)
		o.mu.Lock()
		o.wanted.Add(-1)
	}
	o.clerk.lively = true
}

func (o *office) unlock() {
	if !o.busy() {
		o.mu.Unlock()
		return
	}
	o.hire()
	urgent := o.asleep > 0
	o.mu.Unlock()
	o.clerk.summon(urgent)
}

// busy reports whether there is work left.
func (o *office) busy() bool {
	for n := len(o.engaged); n > 0 && !o.engaged[n-1].busy(); n-- {
		o.engaged[n-1].engaged, o.engaged = false, o.engaged[:n-1]
	}
	return len(o.engaged) > 0 || o.fromAny > 0
}

// engage counts a transfer with a contact.
func (o *office) engage(c *contact) {
	c.load++
	c.enlist()
}

// place enters an order and gives it a first turn. It returns nil if that needs
// no waiting for.
func (o *office) place(ctx context.Context, order *Order) (*Transfer, *fault.Fault) {
	if o.closing {
		return nil, errClosed
	}
	if o.check(); o.ended != nil {
		return nil, o.ended
	}
	if ctx.Err() != nil {
		return nil, notStarted(ctx)
	}
	t := o.newTransfer()
	t.Order = *order
	var c *contact
	if t.Peer != Any {
		c = o.contact(t.Peer)
		o.engage(c)
	} else {
		o.fromAny++
	}

	var kept *Transfer
	if t.Kind != Send && o.unclaimed.head != nil {
		kept = o.unclaimed.take(func(m *Transfer) bool { return t.wants(&m.Envelope) })
	}
	switch {
	case kept != nil:
		c = o.contacts[kept.Peer]
		c.claim(t, kept)
	case c != nil && c.gone != "":
		o.finish(t, c.lost(t))
	case t.Kind != Send:
		o.posted.add(t)
		return t, nil
	case c.queueSend(t):
		t.detached, t = true, nil
		c.detached++
	}
	if c.gone == "" && o.trouble == nil {
		c.push()
	}
	if o.check(); t == nil {
		return nil, o.ended
	}
	return t, nil
}

// receiveFor removes and returns the oldest receive that wants a message, or nil.
func (o *office) receiveFor(message *Envelope) *Transfer {
	for {
		t := o.posted.take(func(t *Transfer) bool { return t.wants(message) })
		if t == nil || t.ctx == nil || t.ctx.Err() == nil {
			return t
		}
		o.finish(t, fault.FromContext(t.ctx, t.blamed(), t.describe()+" had no message yet"))
	}
}

// watched returns the contacts that may have something for a transfer.
func (o *office) watched() []*contact {
	if o.fromAny == 0 {
		return o.engaged
	}
	if count := o.links.Count(); count != o.linked {
		o.linked = count
		for rank, inJob := range o.group.Ranks() {
			if o.links.Link(inJob) != nil {
				o.contact(rank)
			}
		}
	}
	return o.known
}

// poll gives every contact a turn, and reports whether anything happened. They
// take turns at being first, so that a receive from any source starves none.
func (o *office) poll() (moved bool) {
	contacts := o.watched()
	for range contacts {
		if o.cursor++; o.cursor >= len(contacts) {
			o.cursor = 0
		}
		if c := contacts[o.cursor]; c.gone == "" && o.trouble == nil && c.turn() {
			moved = true
		}
	}
	if moved {
		o.cursor++
	}
	return o.check() || moved
}

// advance is poll for a spinner, who must also stop when the lock is wanted.
func (o *office) advance() bool { return o.poll() || o.wanted.Load() > 0 }

func (o *office) networkPorts() []*port { return nil }

// check ends all transfers if the communicator has failed, and reports whether
// that is news.
func (o *office) check() bool {
	if o.trouble == nil && o.group.Fault() == nil || o.ended != nil {
		return false
	}
	if o.trouble == nil {
		o.trouble = o.group.Fault()
	}
	o.group.Fail(o.trouble)
	o.ports.shutAll()
	o.end(o.secondhand())
	return true
}

// end refuses all orders from now on.
func (o *office) end(f *fault.Fault) {
	o.ended = f
	for _, c := range o.known {
		c.abandon(func(*Transfer) *fault.Fault { return f })
		c.gone = "is out of reach"
	}
	o.endPosted(f)
}

func (o *office) endPosted(f *fault.Fault) {
	for o.posted.head != nil {
		o.finish(o.posted.pop(), f)
	}
}

// finish ends a transfer that is in no queue.
func (o *office) finish(t *Transfer, f *fault.Fault) {
	if t.Peer == Any {
		o.fromAny--
	} else {
		o.contacts[t.Peer].load--
	}
	t.finished, t.fault = true, f
	if t.detached {
		o.contacts[t.Peer].detached--
		o.recycle(t)
	} else if t.done != nil {
		close(t.done)
	}
}

func (o *office) newTransfer() *Transfer {
	n := len(o.spares)
	if n == 0 {
		return &Transfer{office: o}
	}
	t := o.spares[n-1]
	o.spares = o.spares[:n-1]
	return t
}

func (o *office) recycle(t *Transfer) {
	const most = 64
	if len(o.spares) < most {
		*t = Transfer{office: o, spare: t.spare}
		o.spares = append(o.spares, t)
	}
}

// close delivers the sends that have returned, and shuts the office. It returns
// the fault if one could not be delivered.
func (o *office) close() (unsent *fault.Fault) {
	o.lock()
	defer o.clerk.dismiss()
	defer o.mu.Unlock()
	o.poll()
	o.endPosted(errClosed)
	if slices.ContainsFunc(o.known, (*contact).inUse) {
		o.trouble = fault.New(fault.Closed, nil, "Close was called during a send or a receive")
	}
	o.closing = true
	if o.check(); o.ended == nil {
		unsent = o.flush()
	}
	o.end(errClosed)
	return unsent
}
