package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/rma"
)

// An Event stands for the one-sided operations that this rank had started on one
// peer when it was returned, from whichever goroutine and on whichever window. It
// happens when they have all taken effect. The zero Event has happened.
//
// An event may be copied, or dropped: the operations go on regardless.
type Event struct{ position rma.Event }

// Wait returns once the event has happened, or never will. Either way the
// operations' slices are the caller's again, so if the context ends first the
// communicator has to fail.
func (e Event) Wait(ctx context.Context) error {
	if ctx == nil {
		return opError("Event.Wait", errNilContext)
	}
	return outcome("Event.Wait", e.position.Wait(ctx))
}

// Test reports whether Wait would return at once, and with which error.
func (e Event) Test() (bool, error) {
	over, f := e.position.Test()
	return over, outcome("Event.Test", f)
}

func outcome(op string, f *fault.Fault) error {
	if f != nil {
		return opError(op, f)
	}
	return nil
}

// Fence makes this rank's one-sided operations so far take effect, on each peer,
// before its later ones on that peer. It also sends off those that wait in a queue,
// and does not wait for them.
func (c *Comm) Fence() {
	if c.valid() && c.hub.Load() != nil {
		c.hub.Load().Fence()
	}
}

// Drain waits, as [Event.Wait] does, for this rank's one-sided operations so far
// on one peer.
func (c *Comm) Drain(ctx context.Context, peer int) error {
	if c.valid() && (peer < 0 || peer >= c.Size()) {
		return opError("Drain", errPeer(c, peer))
	}
	return outcome("Drain", c.drain(ctx, peer))
}

// DrainAll is [Comm.Drain] for all peers.
func (c *Comm) DrainAll(ctx context.Context) error { return outcome("DrainAll", c.drain(ctx, -1)) }

func (c *Comm) drain(ctx context.Context, peer int) *fault.Fault {
	switch {
	case !c.valid():
		return errNilComm
	case ctx == nil:
		return errNilContext
	case c.closed.Load():
		return fault.CommClosed
	case c.hub.Load() == nil:
		return c.engine.Group().SecondhandFault()
	}
	return c.hub.Load().Drain(ctx, peer)
}
