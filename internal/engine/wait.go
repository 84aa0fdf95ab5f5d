package engine

import (
	"context"

	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/internal/wait"
)

// A poller is work that can be moved on without blocking.
type poller interface {
	// advance reports whether anything happened.
	advance() bool
	// networkPorts returns ports whose links must be driven, awaited or not: a
	// peer may be unable to finish a send until this rank reads.
	networkPorts() []*port
}

// A spinner waits on the processor. It serves one goroutine at a time.
type spinner struct {
	*Engine
	pace wait.Spinner
}

func (s *spinner) init(e *Engine) { s.Engine, s.pace.Manners = e, e.Manners }

// spin reports whether the work advanced before it was time to sleep.
func (s *spinner) spin(ctx context.Context, work poller) bool {
	defer s.pace.Stop()
	for s.pace.Again() {
		if work.advance() {
			return true
		}
		if !s.pace.Looked() {
			continue
		}
		if ctx.Err() != nil || s.group.Fault() != nil {
			break
		}
		if ports := work.networkPorts(); len(ports) > 1 {
			for _, p := range ports {
				_ = p.Poll()
			}
		}
	}
	return false
}

// glimpse waits briefly for a port's next message. The tag is zero if none came.
func (s *spinner) glimpse(p *port) (tag transport.Tag, payload []byte) {
	polls := 100 // a microsecond or two
	if s.pace.Crowded {
		polls = 4
	}
	for ; ; polls-- {
		if tag, payload = p.shortcuts.Peek(); payload != nil {
			return tag, payload
		}
		if polls == 0 {
			return transport.Tag{}, nil
		}
		s.pace.Relax()
	}
}
