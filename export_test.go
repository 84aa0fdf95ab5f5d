package goccl

import (
	"github.com/goccl/goccl/internal/rma"
	"github.com/goccl/goccl/topo"
)

// Pretend makes a communicator plan its collectives for another layout. All its
// ranks must do so before their first.
func (c *Comm) Pretend(g *topo.Graph) { *c.engine.Facts().Graph = *g }

// ShrinkQueues gives the communicator's one-sided queues few entries, and counters
// that start anywhere. All ranks must do so before their first window.
func (c *Comm) ShrinkQueues(entries int, first uint64) error {
	settings := c.job.HubSettings(c.engine)
	settings.Entries, settings.FirstEntry = entries, first
	hub, err := rma.New(c.engine.Group(), c.job, settings)
	c.hub.Store(hub)
	return err
}
