package main

import (
	"context"

	"github.com/goccl/goccl"
)

// A oneSided exchange needs no round for the counts, and a rank answers each
// peer's parcels as soon as they are there. Each window has a slot for each peer,
// with room for all that peer's parcels, so no routing can overflow it.
type oneSided struct {
	comm           *goccl.Comm
	room           int // parcels in a slot
	inbox, answers *goccl.Window[parcel]
	delivered      *goccl.Signals // by source: 1 + the parcels in its slot of inbox, or 0
	answered       *goccl.Signals // one signal: the slots of answers that are filled
}

func newOneSided(ctx context.Context, comm *goccl.Comm, room int) (o *oneSided, err error) {
	o = &oneSided{comm: comm, room: room}
	if o.inbox, err = goccl.NewWindow[parcel](ctx, comm, "inbox", comm.Size()*room); err != nil {
		return nil, err
	}
	if o.answers, err = goccl.NewWindow[parcel](ctx, comm, "answers", comm.Size()*room); err != nil {
		return nil, err
	}
	if o.delivered, err = goccl.NewSignals(ctx, comm, "delivered", comm.Size()); err != nil {
		return nil, err
	}
	if o.answered, err = goccl.NewSignals(ctx, comm, "answered", 1); err != nil {
		return nil, err
	}
	return o, nil
}

// exchange reuses the slots, so a collective must lie between two calls.
func (o *oneSided) exchange(ctx context.Context, parcels [][]parcel) ([][]parcel, error) {
	rank, size := o.comm.Rank(), o.comm.Size()
	for ahead := range size { // so that the ranks start on different peers
		peer := (rank + 1 + ahead) % size
		count := o.delivered.Setting(rank, int64(1+len(parcels[peer])))
		if _, err := o.inbox.StartPut(ctx, peer, rank*o.room, parcels[peer], count); err != nil {
			return nil, err
		}
	}
	for range size {
		if err := o.serve(ctx); err != nil {
			return nil, err
		}
	}
	if err := o.answered.Consume(ctx, 0, int64(size)); err != nil {
		return nil, err
	}
	answers := make([][]parcel, size)
	for peer := range answers {
		answers[peer] = o.answers.Local()[peer*o.room:][:len(parcels[peer])]
	}
	return answers, o.comm.DrainAll(ctx) // the parcels and the inbox may be changed again
}

// serve answers the parcels of whichever rank has delivered, and sends them back.
func (o *oneSided) serve(ctx context.Context) error {
	source, err := o.delivered.WaitAny(ctx, 0, o.comm.Size(), goccl.GT, 0)
	if err != nil {
		return err
	}
	count, err := o.delivered.Load(source)
	if err != nil {
		return err
	}
	if err := o.delivered.Consume(ctx, source, count); err != nil {
		return err
	}
	batch := o.inbox.Local()[source*o.room:][:count-1]
	answer(batch)
	_, err = o.answers.StartPut(ctx, source, o.comm.Rank()*o.room, batch, o.answered.Adding(0, 1))
	return err
}
