package main

import (
	"context"
	"slices"

	"github.com/goccl/goccl"
)

// A collective exchange goes in lockstep: the counts, the parcels, the experts'
// work, the answers.
type collective struct {
	comm   *goccl.Comm
	counts []int
	inbox  [][]parcel // by source
}

func newCollective(comm *goccl.Comm) *collective {
	return &collective{comm, make([]int, comm.Size()), make([][]parcel, comm.Size())}
}

func (c *collective) exchange(ctx context.Context, parcels [][]parcel) ([][]parcel, error) {
	for rank := range parcels {
		c.counts[rank] = len(parcels[rank])
	}
	if err := goccl.AllToAll(ctx, c.comm, c.counts, c.counts); err != nil {
		return nil, err
	}
	for source, n := range c.counts {
		c.inbox[source] = slices.Grow(c.inbox[source][:0], n)[:n]
	}
	if err := goccl.AllToAllV(ctx, c.comm, c.inbox, parcels); err != nil {
		return nil, err
	}
	for _, batch := range c.inbox {
		answer(batch)
	}
	return parcels, goccl.AllToAllV(ctx, c.comm, parcels, c.inbox)
}
