package goccl

import (
	"context"
	"errors"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/rma"
)

var errNilWindow = fault.Invalidf("the window or set of signals is nil or was not made by this package")

// vet returns why no call on the window can be made, or nil.
func (x exposure) vet(ctx context.Context) *fault.Fault {
	switch {
	case x.core == nil:
		return errNilWindow
	case ctx == nil:
		return errNilContext
	case !x.core.Usable():
		return x.core.Check()
	}
	return nil
}

// reach returns why n elements at an offset on a rank cannot be used, or nil.
func (x exposure) reach(ctx context.Context, peer, offset, n int) *fault.Fault {
	if f := x.vet(ctx); f != nil {
		return f
	}
	if peer < 0 || peer >= len(x.core.Lengths) {
		return errPeer(x.comm, peer)
	}
	if length := x.core.Lengths[peer]; offset < 0 || n < 0 || offset > length || n > length-offset {
		return fault.Invalidf("%d elements at %d lie outside the %d of %v on rank %d", n, offset, length, x.core, peer)
	}
	return nil
}

func errPeer(c *Comm, peer int) *fault.Fault {
	return fault.Invalidf("the peer is %d, but the ranks are 0 to %d", peer, c.Size()-1)
}

// An access is a one-sided call on its way: operations that are started together
// as far as they fit.
type access struct {
	exposure
	name  string
	peer  int
	event rma.Event
	fault *fault.Fault
}

// access checks a call on n elements and its notifications, so that it is
// refused whole or not at all.
func (x exposure) access(ctx context.Context, name string, peer, offset, n int, notify []Notify) access {
	a := access{exposure: x, name: name, peer: peer, fault: x.reach(ctx, peer, offset, n)}
	for i := 0; i < len(notify) && a.fault == nil; i++ {
		a.fault = notify[i].vet(ctx, x.comm, peer)
	}
	return a
}

// op returns the operation between elements of the window and this rank's memory.
func (x exposure) op(kind rma.Kind, offset int, data []byte) (op rma.Op) {
	if x.core != nil {
		op.Window, op.Kind, op.Offset, op.Data = x.core, kind, offset*x.core.ElemSize, data
	}
	return op
}

// apart refuses memory of this rank that overlaps what the call reaches in its
// own window, where the outcome would depend on the order of the pieces.
func (a *access) apart(local []byte, offset, n int) {
	if a.fault == nil && a.peer == a.comm.Rank() && mem.Overlap(local, a.core.Bytes(a.peer)[offset*a.core.ElemSize:][:n*a.core.ElemSize]) {
		a.fault = fault.Invalidf("the slice overlaps the elements of %v that the call reaches", a.core)
	}
}

// start starts operations, unless the call has failed.
func (a *access) start(ctx context.Context, ops ...rma.Op) {
	if a.fault == nil && len(ops) > 0 {
		a.event, a.fault = a.core.Hub().Start(ctx, a.peer, ops)
	}
}

// end starts the last operations and the notifications.
func (a *access) end(ctx context.Context, notify []Notify, ops ...rma.Op) (Event, error) {
	switch {
	case a.fault != nil:
	case len(notify) > 0:
		all := append(make([]rma.Op, 0, 4), ops...)
		for _, n := range notify {
			all = append(all, n.op())
		}
		a.start(ctx, all...)
	case len(ops) > 0:
		a.start(ctx, ops...)
	case a.comm.hub.Load() != nil: // the event of nothing covers earlier operations too
		a.event = a.comm.hub.Load().Latest(a.peer)
	}
	if a.fault != nil {
		return Event{}, opError(a.name, a.fault)
	}
	return Event{a.event}, nil
}

// ready refuses a blocking call whose context has ended.
func ready(ctx context.Context, name string) error {
	if ctx != nil && ctx.Err() != nil {
		return opError(name, fault.NotStarted(ctx))
	}
	return nil
}

// block makes a blocking call of one that starts operations.
func block(ctx context.Context, name string, start func() (Event, error)) error {
	if err := ready(ctx, name); err != nil {
		return err
	}
	e, err := start()
	if err == nil {
		err = e.Wait(ctx)
	}
	if err != nil {
		renamed, _ := errors.AsType[*OpError](err)
		renamed.Op = name
	}
	return err
}
