package goccl

import (
	"context"
	"sync"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/rma"
)

// A Batch collects one-sided operations on one peer, from any number of
// goroutines. None takes effect before Commit. Their slices are in use from when
// they are added until the commit's event has happened.
type Batch struct {
	comm *Comm
	peer int

	mu  sync.Mutex
	ops []rma.Op
}

// NewBatch returns an empty batch for a peer, which may be this rank.
func (c *Comm) NewBatch(peer int) *Batch { return &Batch{comm: c, peer: peer} }

// BatchPut adds a [Window.PutNotify] to a batch.
func (w *Window[T]) BatchPut(b *Batch, offset int, src []T, notify ...Notify) error {
	a := b.access(w.exposed(), "BatchPut", offset, len(src), notify)
	return b.add(&a, notify, a.op(rma.Put, offset, mem.Bytes(src)))
}

// BatchGet adds a [Window.Get] to a batch.
func (w *Window[T]) BatchGet(b *Batch, dst []T, offset int) error {
	a := b.access(w.exposed(), "BatchGet", offset, len(dst), nil)
	return b.add(&a, nil, a.op(rma.Get, offset, mem.Bytes(dst)))
}

// BatchPutReduce adds a [PutReduce] to a batch.
func BatchPutReduce[T Number](b *Batch, w *Window[T], offset int, src []T, op Op, notify ...Notify) error {
	a := b.access(w.exposed(), "BatchPutReduce", offset, len(src), notify)
	return b.add(&a, notify, a.reduction(rma.PutReduce, offset, mem.Bytes(src), op))
}

// BatchGetReduce adds a [GetReduce] to a batch.
func BatchGetReduce[T Number](b *Batch, w *Window[T], dst []T, offset int, op Op) error {
	a := b.access(w.exposed(), "BatchGetReduce", offset, len(dst), nil)
	return b.add(&a, nil, a.reduction(rma.GetReduce, offset, mem.Bytes(dst), op))
}

// Notify adds a change to a signal. Whoever sees it sees all that was added before.
func (b *Batch) Notify(n Notify) error {
	a := b.access(n.signals.exposed(), "Batch.Notify", n.index, 1, nil)
	return b.add(&a, []Notify{n})
}

var errNilBatch = fault.Invalidf("the batch is nil or was not made by this package")

func (b *Batch) access(x exposure, name string, offset, n int, notify []Notify) access {
	switch {
	case b == nil || !b.comm.valid():
		return access{name: name, fault: errNilBatch}
	case x.comm != nil && x.comm != b.comm:
		return access{name: name, fault: fault.Invalidf("%v belongs to another communicator than the batch", x.core)}
	}
	return x.access(context.Background(), name, b.peer, offset, n, notify)
}

func (b *Batch) add(a *access, notify []Notify, ops ...rma.Op) error {
	if a.fault != nil {
		return opError(a.name, a.fault)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ops = append(b.ops, ops...)
	for _, n := range notify {
		b.ops = append(b.ops, n.op())
	}
	return nil
}

// Commit starts the operations together, in the order in which they were added,
// and leaves the batch empty for reuse. It waits while the queue is full, so a
// batch may be of any size. If one of its windows has been closed, it starts none.
func (b *Batch) Commit(ctx context.Context) (Event, error) {
	if b == nil || !b.comm.valid() {
		return Event{}, opError("Batch.Commit", errNilBatch)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	a := access{exposure: exposure{comm: b.comm}, name: "Batch.Commit", peer: b.peer}
	if b.peer < 0 || b.peer >= b.comm.Size() {
		a.fault = errPeer(b.comm, b.peer)
	}
	for i := 0; i < len(b.ops) && a.fault == nil; i++ {
		if b.ops[i].Window != a.core {
			a.core = b.ops[i].Window
			a.fault = a.vet(ctx)
		}
	}
	e, err := a.end(ctx, nil, b.ops...)
	clear(b.ops)
	b.ops = b.ops[:0]
	return e, err
}
