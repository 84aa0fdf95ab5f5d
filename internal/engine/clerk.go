package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/internal/wait"
)

// handOver is how long work that nobody waits for is left for a caller to come
// back to. Most do at once, and are spared the clerk's competition.
const handOver = time.Millisecond

// auditEvery is how often the clerk looks for peers that have gone in an office
// that never falls quiet.
const auditEvery = askEvery / 2

// A clerk is the goroutine that works in an office while no caller does. It alone
// sleeps on the streams, and so it is the one to notice that a peer has gone.
type clerk struct {
	bell      transport.Bell // nil until it is first needed
	alarm     *time.Timer
	alarmSet  atomic.Bool
	dismissed chan struct{}
	gone      chan struct{}
	asked     time.Time // when it last asked after the peers

	// Guarded by the office's lock.
	lively  bool      // something happened lately, so more may soon
	since   time.Time // when it last did
	nextAsk time.Time
}

// hire starts the clerk, unless it runs.
func (o *office) hire() {
	k := &o.clerk
	if k.bell != nil {
		return
	}
	k.bell, k.dismissed, k.gone = transport.NewBell(), make(chan struct{}), make(chan struct{})
	k.alarm = time.AfterFunc(handOver, func() {
		k.alarmSet.Store(false)
		k.bell.Ring()
	})
	go o.serve()
}

// summon must follow every unlocking that leaves work behind.
func (k *clerk) summon(urgent bool) {
	if urgent {
		k.bell.Ring()
	} else if !k.alarmSet.Load() && !k.alarmSet.Swap(true) {
		k.alarm.Reset(handOver)
	}
}

func (k *clerk) dismiss() {
	if k.bell != nil {
		close(k.dismissed)
		<-k.gone
		k.alarm.Stop()
	}
}

func (o *office) serve() {
	k := &o.clerk
	defer close(k.gone)
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	var news <-chan struct{}
	for k.asked = time.Now(); ; {
		select {
		case <-k.dismissed:
			return
		case <-k.bell:
		case <-news:
		case <-timer.C:
		}
		if news = nil; o.admit() { // or else the holder will summon it again
			if news = o.work(); news != nil {
				timer.Reset(time.Until(k.nextAsk))
			}
			o.mu.Unlock()
		}
	}
}

// admit reports whether the clerk has taken the lock. It insists only when an
// audit is due, and then makes it.
func (o *office) admit() bool {
	k := &o.clerk
	if time.Since(k.asked) < auditEvery {
		return o.mu.TryLock()
	}
	o.insist()
	k.asked = time.Now()
	if o.check(); o.busy() {
		k.nextAsk = k.asked
		o.enforce(o.watch())
	}
	return true
}

func (o *office) enforce(verdicts []func()) {
	for _, verdict := range verdicts {
		verdict()
	}
	o.check()
}

// work goes on while there is progress and nobody else wants to. If work is left
// that is still the clerk's, it returns the channel of the group's next news.
func (o *office) work() <-chan struct{} {
	k := &o.clerk
	for o.wanted.Load() == 0 && o.busy() {
		if k.lively {
			k.since = time.Now()
			k.nextAsk = k.since.Add(askAfter)
			k.lively = o.poll() || o.spin(context.Background(), o)
			continue
		}
		// As in a collective, what a peer sent before it went still counts.
		news := o.group.Changed()
		left := o.watch()
		if k.lively = wait.Linger(o.advance); k.lively {
			continue
		}
		if len(left) == 0 {
			return news
		}
		o.enforce(left)
	}
	return nil
}

// watch hangs the bell on the streams that matter, and asks after their ranks
// when it is time. It returns what to do about those that will never deliver.
func (o *office) watch() (verdicts []func()) {
	k, now := &o.clerk, time.Now()
	witness := o.witness()
	if o.fromAny > 0 && witness == nil && o.Size() > 1 {
		verdicts = append(verdicts, o.endReceivesFromAny)
	}
	due := !now.Before(k.nextAsk)
	if due {
		k.asked, k.nextAsk = now, now.Add(askAgain(now.Sub(k.since)))
	}
	for _, c := range o.watched() {
		if c.gone != "" || c.rank == o.Rank() {
			continue
		}
		c.Watch(k.bell)
		c.excuse()
		status, _ := o.group.Status(c.rank)
		gone, broken := o.examine(c.port, status)
		if due && (c.busy() || c == witness || broken != nil) {
			o.group.Ask(c.rank)
		}
		if due && o.closing && c.load > 0 {
			o.group.Leaving(c.rank)
		}
		switch {
		case gone:
			verdicts = append(verdicts, func() { c.bidFarewell(status.Gone) })
		case broken == nil:
		case c.brokenAt.IsZero():
			c.brokenAt, k.nextAsk = now, now.Add(askAfter)
			o.group.Ask(c.rank)
		case now.Sub(c.brokenAt) >= explainFor:
			verdicts = append(verdicts, func() { o.trouble = broken })
		}
	}
	return verdicts
}

// witness returns a peer that a receive from any source can still hope for.
func (o *office) witness() *contact {
	for i := 1; i < o.Size() && o.fromAny > 0; i++ {
		if c := o.contact((o.Rank() + i) % o.Size()); c.gone == "" {
			return c
		}
	}
	return nil
}

func (o *office) endReceivesFromAny() {
	if self := o.contacts[o.Rank()]; self != nil && self.turn() {
		return // its own messages are still on their way
	}
	for t := range o.posted.drain(func(t *Transfer) bool { return t.Peer == Any }) {
		o.finish(t, fault.New(fault.PeerLost, nil, "all other ranks have left, and one is needed for %s", t.describe()))
	}
}

// bidFarewell ends the transfers with a rank that has left. The others go on.
func (c *contact) bidFarewell(why string) {
	for more := true; more; {
		more = c.pull() || c.push() // its last messages may have no receive yet
	}
	c.Returned(c.sent) // frees the shared stage
	c.office.ports.shut(c.rank)
	c.gone = why
	c.abandon(c.lost)
}

func (c *contact) lost(t *Transfer) *fault.Fault {
	return fault.Needed(c.rank, c.gone, t.describe())
}
