package goccl

import (
	"context"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/mem"
)

// A receive may name these in place of a rank and a tag.
const (
	AnySource = engine.Any
	AnyTag    = engine.Any
)

// A Status describes a message that was received.
type Status struct {
	Source int
	Tag    int
	Len    int // in elements
}

// Send is [SendTag] with tag 0.
func Send[T any](ctx context.Context, c *Comm, src []T, to int) error {
	return describe(new(order), engine.Send, src, to, 0).do(ctx, c, "Send")
}

// Recv is [RecvTag] with tag 0, for a message exactly as long as dst.
func Recv[T any](ctx context.Context, c *Comm, dst []T, from int) error {
	return describe(new(order), engine.ReceiveExactly, dst, from, 0).do(ctx, c, "Recv")
}

// SendTag sends src to a rank, which may be this one, under a tag from 0 up. It
// returns once src may be changed. That can be before the message is received,
// and for up to 4 KiB it always is, until the receiver is 192 KiB behind.
//
// Messages from one rank to another with one tag are received in the order of
// sending. They have nothing to do with the order of collectives.
func SendTag[T any](ctx context.Context, c *Comm, src []T, to, tag int) error {
	return describe(new(order), engine.Send, src, to, tag).do(ctx, c, "SendTag")
}

// RecvTag receives the oldest message from a rank or [AnySource], with a tag or
// [AnyTag], into the start of dst. A message that is longer or has another
// element type fails the communicator with [ErrMismatch].
//
// A receive that ends before it has found a message, because of its context, the
// timeout or a rank that has closed, leaves the communicator usable.
func RecvTag[T any](ctx context.Context, c *Comm, dst []T, from, tag int) (Status, error) {
	o := describe(new(order), engine.ReceiveUpTo, dst, from, tag)
	if err := o.do(ctx, c, "RecvTag"); err != nil {
		return Status{}, err
	}
	return statusOf(&o.Envelope), nil
}

// RecvNew is [RecvTag] for a message of any length, which it returns in a new
// slice.
func RecvNew[T any](ctx context.Context, c *Comm, from, tag int) ([]T, Status, error) {
	var dst []T
	o := describe(new(order), engine.ReceiveNew, dst, from, tag)
	o.Allocate = func(count int) []byte {
		dst = make([]T, count)
		return mem.Bytes(dst)
	}
	if err := o.do(ctx, c, "RecvNew"); err != nil {
		return nil, Status{}, err
	}
	return dst, statusOf(&o.Envelope), nil
}

// StartSend starts a [SendTag]. All sends and receives that a rank has started
// make progress together, whichever it waits for, and also while it waits for none.
func StartSend[T any](ctx context.Context, c *Comm, src []T, to, tag int) *Request {
	return describe(new(order), engine.Send, src, to, tag).start(ctx, c, "StartSend")
}

// StartRecv starts a [RecvTag]. [Request.Status] describes the message.
func StartRecv[T any](ctx context.Context, c *Comm, dst []T, from, tag int) *Request {
	return describe(new(order), engine.ReceiveUpTo, dst, from, tag).start(ctx, c, "StartRecv")
}

func statusOf(e *engine.Envelope) Status { return Status{Source: e.Peer, Tag: e.Tag, Len: e.Count} }

// An order is a send or a receive whose arguments are being checked.
type order struct {
	engine.Order
	refusal *fault.Fault
}

func describe[T any](o *order, kind engine.Kind, buf []T, peer, tag int) *order {
	o.Kind, o.Peer, o.Tag = kind, peer, tag
	o.Data, o.Count, o.ElemSize = mem.Bytes(buf), len(buf), mem.SizeOf[T]()
	o.Type, o.refusal = elementOf[T]()
	return o
}

func (o *order) vet(ctx context.Context, c *Comm) *fault.Fault {
	receives := o.Kind != engine.Send
	switch {
	case !c.valid():
		return errNilComm
	case ctx == nil:
		return errNilContext
	case uint(o.Peer) >= uint(c.Size()) && (o.Peer != AnySource || !receives):
		return errPeer(c, o.Peer)
	case o.Tag < 0 && (o.Tag != AnyTag || !receives):
		return fault.Invalidf("the tag is %d, and must not be negative", o.Tag)
	case o.ElemSize > engine.MaxElement:
		return fault.Invalidf("an element has %d bytes, and the limit is %d", o.ElemSize, engine.MaxElement)
	}
	return o.refusal
}

func (o *order) do(ctx context.Context, c *Comm, op string) error {
	if f := o.vet(ctx, c); f != nil {
		return opError(op, f)
	}
	if failure := c.engine.Transfer(ctx, &o.Order); failure != nil {
		return failed(op, failure)
	}
	return nil
}

func (o *order) start(ctx context.Context, c *Comm, op string) *Request {
	if f := o.vet(ctx, c); f != nil {
		return &Request{refusal: opError(op, f)}
	}
	return &Request{op: op, started: c.engine.StartTransfer(ctx, &o.Order)}
}
