package goccl

import (
	"cmp"
	"context"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/kernel"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/plan"
)

// A call is a collective whose arguments are being checked. The first objection
// stands, and the engine is given the call all the same, to count it.
type call struct{ engine.Call }

// begin names the collective and its element type.
func begin[T any](k *call, collective plan.Collective) {
	k.Collective, k.ElemSize = collective, mem.SizeOf[T]()
	k.Type, k.Refusal = elementOf[T]()
}

func (k *call) refuse(format string, args ...any) {
	if k.Refusal == nil {
		k.Refusal = fault.Invalidf(format, args...)
	}
}

// by sets the operation of a reduction.
func (k *call) by(op Op) *call {
	if kernel.For(k.Type, kernel.Op(op)) == nil {
		k.Refusal = cmp.Or(k.Refusal, errUndefined(op, k.Type))
	} else {
		k.Op = kernel.Op(op)
	}
	return k
}

func errUndefined(op Op, t kernel.Type) *fault.Fault {
	return fault.Invalidf("%v is not defined for %v", op, t)
}

// byFunc sets the caller's function as the operation.
func byFunc[T any](k *call, f func(a, b T) T) *call {
	if k.Op = engine.Custom; f == nil {
		k.refuse("the function is nil")
	}
	k.Fold = func(acc, next []byte) {
		n := len(acc) / mem.SizeOf[T]()
		a, b := mem.Typed[T](acc, n), mem.Typed[T](next, n)
		for i := range a {
			a[i] = f(a[i], b[i])
		}
	}
	return k
}

// rootedAt sets the root, and reports whether that is this rank.
func (k *call) rootedAt(c *Comm, root int) bool {
	if root < 0 || root >= c.Size() {
		k.refuse("the root is %d, but the ranks are 0 to %d", root, c.Size()-1)
		return false
	}
	k.Root = int32(root)
	return root == c.Rank()
}

// pair takes two slices of one length, which are the same or do not overlap.
func pair[T any](k *call, dst, src []T) {
	in, out := mem.Bytes(src), mem.Bytes(dst)
	k.Input.Bytes, k.Output.Bytes, k.InPlace = in, out, mem.Same(in, out)
	switch {
	case len(dst) != len(src):
		k.refuse("dst has %d elements and src %d", len(dst), len(src))
	case !k.InPlace && mem.Overlap(in, out):
		k.refuse("dst and src overlap without being the same slice")
	}
}

// The side of a call that has a block for every rank.
type side bool

const (
	dstHasAll side = false
	srcHasAll side = true
)

// names returns that side's name, and the other's.
func (s side) names() (all, own string) {
	if s == srcHasAll {
		return "src", "dst"
	}
	return "dst", "src"
}

// arrays returns that side's array, and the other's.
func (k *call) arrays(s side) (all, own *engine.Array) {
	if s == srcHasAll {
		return &k.Input, &k.Output
	}
	return &k.Output, &k.Input
}

// blocks takes a slice with a block for every rank, and a single block. That is
// this rank's in the other slice, or lies outside it.
func blocks[T any](k *call, c *Comm, s side, all, own []T) {
	whole, block := mem.Bytes(all), mem.Bytes(own)
	a, b := k.arrays(s)
	a.Bytes, b.Bytes = whole, block
	switch {
	case len(all) != c.Size()*len(own):
		allName, ownName := s.names()
		k.refuse("%s has %d elements, but %d ranks times the %d of %s is %d", allName, len(all), c.Size(), len(own), ownName, c.Size()*len(own))
	case mem.Overlap(whole, block):
		if k.InPlace = mem.Same(whole[c.Rank()*len(block):], block); !k.InPlace {
			allName, ownName := s.names()
			k.refuse("%s overlaps %s without being this rank's block of it", ownName, allName)
		}
	}
}

// do carries out the call.
func (k *call) do(ctx context.Context, c *Comm) error {
	if !c.valid() {
		return opError(k.Name(), errNilComm)
	}
	if failure := c.engine.Do(k.vet(ctx), &k.Call); failure != nil {
		return failed(k.Name(), failure)
	}
	return nil
}

// conclude is do for the last part of a larger call. It is too late for a refusal
// to leave the communicator usable.
func (k *call) conclude(ctx context.Context, c *Comm) error {
	err := k.do(ctx, c)
	if err != nil {
		c.Abort(err)
	}
	return err
}

// canvass gathers a value from every rank for an errand. A rank that has a
// refusal makes no call, but counts one.
func canvass[T any](ctx context.Context, c *Comm, errand engine.Errand, mine T, refusal *fault.Fault) ([]T, error) {
	values := make([]T, c.Size())
	k := allGather(new(call), c, values, []T{mine})
	k.RunErrand(errand)
	k.Refusal = refusal
	return values, k.do(ctx, c)
}

// start queues the call.
func (k *call) start(ctx context.Context, c *Comm) *Request {
	if !c.valid() {
		return &Request{refusal: opError(k.Name(), errNilComm)}
	}
	return &Request{op: k.Name(), started: c.engine.Start(k.vet(ctx), &k.Call)}
}

// vet refuses a nil context, and returns one that is not.
func (k *call) vet(ctx context.Context) context.Context {
	if ctx == nil {
		k.Refusal = errNilContext
		return context.Background()
	}
	return ctx
}
