package goccl

import "github.com/goccl/goccl/topo"

// Pretend makes a communicator plan its collectives for another layout. All its
// ranks must do so before their first.
func (c *Comm) Pretend(g *topo.Graph) { *c.engine.Facts().Graph = *g }
