package engine

import (
	"context"
	"runtime"
	"time"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/member"
	"github.com/goccl/goccl/internal/transport"
)

// Manners say whom a waiting rank must make way for.
type Manners struct {
	Crowded    bool // other ranks, which have no core of their own
	Goroutines bool // the ranks are goroutines of one process
}

// A rank that must wait first spins, then keeps yielding, then sleeps.
var (
	spinFor  = time.Duration(tune("SPIN", 20)) * time.Microsecond
	yieldFor = time.Duration(tune("YIELD", 2000)) * time.Microsecond
)

// A task is a call that can be moved on without blocking.
type task interface {
	// advance reports whether anything happened.
	advance() bool
	// awaited adds the ports that held up the last advance.
	awaited(list []*port) []*port
	// networkPorts returns ports whose links must be driven, awaited or not: a
	// peer may be unable to finish a send until this rank reads.
	networkPorts() []*port

	describe() string
	// examine looks for a reason in a peer's status why the call cannot end.
	examine(rank int, status member.Status) *fault.Fault
	// blame publishes the ranks that the call is stuck on.
	blame(ranks []int)
}

// A waiter serves one goroutine at a time.
type waiter struct {
	*Engine
	bell    transport.Bell
	timer   *time.Timer
	awaited []*port
	ranks   []int
}

func (w *waiter) init(e *Engine) {
	w.Engine, w.bell, w.timer = e, transport.NewBell(), time.NewTimer(time.Hour)
	w.timer.Stop()
}

// wait returns nil once the task has advanced.
func (w *waiter) wait(ctx context.Context, t task) *fault.Fault {
	const pollsPerLook = 32
	var start time.Time
	for yielding := w.Manners.Crowded; ; {
		for range pollsPerLook {
			if yielding {
				w.yield()
			}
			if t.advance() {
				return nil
			}
		}
		if start.IsZero() {
			start = time.Now()
		}
		waited := time.Since(start)
		if waited > yieldFor || ctx.Err() != nil || w.group.Fault() != nil {
			return w.sleep(ctx, t, start)
		}
		yielding = yielding || waited > spinFor
		if ports := t.networkPorts(); len(ports) > 1 {
			for _, p := range ports {
				_ = p.Poll()
			}
		}
	}
}

func (w *waiter) yield() {
	if w.Manners.Goroutines {
		runtime.Gosched()
	} else {
		yieldCore()
	}
}
