package engine

import (
	"slices"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/wait"
)

// check ends all transfers if the communicator has failed, and reports whether
// that is news.
func (o *office) check() bool {
	if o.trouble == nil && o.group.Fault() == nil || o.ended != nil {
		return false
	}
	if o.trouble == nil {
		o.trouble = o.group.Fault()
	}
	_ = o.group.Fail(o.trouble)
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

// close delivers the sends that have returned, and shuts the office. It returns
// the fault if one could not be delivered.
func (o *office) close() (unsent *fault.Fault) {
	o.lock()
	defer o.clerk.dismiss()
	defer o.mu.Unlock()
	o.poll()
	o.endPosted(fault.CommClosed)
	if slices.ContainsFunc(o.known, (*contact).inUse) {
		o.trouble = fault.New(fault.Closed, nil, "Close was called during a send or a receive")
	}
	o.closing = true
	if o.check(); o.ended == nil {
		unsent = o.flush()
	}
	o.end(fault.CommClosed)
	return unsent
}

// seeOff takes in what a closing rank has sent, so that it need not wait for the
// receives.
func (o *office) seeOff(rank int) {
	o.lock()
	defer o.unlock()
	if !o.closing && o.ended == nil {
		c := o.contact(rank)
		c.leaving = true
		c.enlist()
	}
}

// flush waits, within the peer timeout, for the sends that nobody else does.
func (o *office) flush() (unsent *fault.Fault) {
	ctx, cancel := wait.Parting(o.PeerTimeout)
	defer cancel()
	for _, c := range o.known {
		for t := c.lastSend(); t != nil; t = c.lastSend() {
			c.attach(t)
			if o.await(ctx, t); t.fault != nil && t.fault.Kind == fault.TimedOut {
				unsent = t.fault
				break
			}
		}
	}
	return unsent
}
