package engine

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
)

// Manners say whom a waiting rank must make way for.
type Manners struct {
	Crowded    bool // other ranks, which have no core of their own
	Seat       int  // this rank's place among those of its host
	Goroutines bool // the ranks are goroutines of one process
}

// A rank that must wait first spins, then keeps yielding, then sleeps.
const (
	spinFor  = 20 * time.Microsecond
	yieldFor = 2 * time.Millisecond
)

// Crowded ranks are as slow as the fullest core, and the kernel takes long to
// even them out. So each goes back to its seat after so many yields.
const seatEvery = 256

// A poller is work that can be moved on without blocking.
type poller interface {
	// advance reports whether anything happened.
	advance() bool
	// networkPorts returns ports whose links must be driven, awaited or not: a
	// peer may be unable to finish a send until this rank reads.
	networkPorts() []*port
}

// spinners counts the goroutines of this process that have spun for a while.
var spinners atomic.Int32

// A spinner waits on the processor. It serves one goroutine at a time.
type spinner struct {
	*Engine
	selfishUntil time.Time
	yields       int
	moved        time.Time // when it last tried to get another core
}

// spin reports whether the work advanced before it was time to sleep.
func (s *spinner) spin(ctx context.Context, work poller) bool {
	if s.look(work, s.Manners.Crowded) {
		return true
	}
	spinners.Add(1)
	defer spinners.Add(-1)
	for start := time.Now(); ctx.Err() == nil && s.group.Fault() == nil; {
		waited := time.Since(start)
		if waited > yieldFor {
			break
		}
		if waited > spinFor {
			s.makeWay()
		}
		if ports := work.networkPorts(); len(ports) > 1 {
			for _, p := range ports {
				_ = p.Poll()
			}
		}
		if s.look(work, s.Manners.Crowded || waited > spinFor) {
			return true
		}
	}
	return false
}

// look polls for about as long as it takes to read the clock a few times.
func (s *spinner) look(work poller, yielding bool) bool {
	const polls = 32
	for range polls {
		s.relax(yielding)
		if work.advance() {
			return true
		}
	}
	return false
}

// relax belongs between two polls.
func (s *spinner) relax(yielding bool) {
	switch {
	case !yielding:
		mem.Pause()
	case s.Manners.Goroutines:
		runtime.Gosched()
	case !s.Manners.Crowded:
		s.yieldOrMove()
	default:
		if s.yields%seatEvery == 0 {
			takeSeat(s.Manners.Seat)
		}
		s.yields++
		yieldCore()
	}
}

// yieldOrMove yields a core that the rank should have to itself. If another
// thread takes it, that is often the very peer, while some other core is idle,
// and the kernel can take tens of milliseconds to part them. So the rank moves,
// though only by chance, or both would.
func (s *spinner) yieldOrMove() {
	const odds, pause = 8, 2 * time.Millisecond
	before := time.Now()
	yieldCore()
	if time.Since(before) > spinFor/2 && before.Sub(s.moved) > pause && rand.N(odds) == 0 {
		s.moved = time.Now()
		leaveCore()
	}
}

// makeWay lets other goroutines run if spinners may hold all the processors:
// the peer could be waiting for one of them. A goroutine that only computes
// keeps the processor for a whole time slice, so that is not soon repeated.
func (s *spinner) makeWay() {
	const selfishFor = 200 * time.Millisecond
	before := time.Now()
	if int(spinners.Load()) < runtime.GOMAXPROCS(0) || before.Before(s.selfishUntil) {
		return
	}
	runtime.Gosched()
	if time.Since(before) > 5*time.Millisecond {
		s.selfishUntil = time.Now().Add(selfishFor)
	}
}

// linger keeps trying the work for as long as Stream.Watch asks.
func linger(work poller) bool {
	for start, late := time.Now(), false; !work.advance(); late = time.Since(start) > 5*time.Microsecond {
		if late {
			return false
		}
	}
	return true
}

// glimpse waits briefly for a port's next message. The tag is zero if none came.
func (s *spinner) glimpse(p *port) (tag transport.Tag, payload []byte) {
	polls := 100 // a microsecond or two
	if s.Manners.Crowded {
		polls = 4
	}
	for ; ; polls-- {
		if tag, payload = p.shortcuts.Peek(); payload != nil {
			return tag, payload
		}
		if polls == 0 {
			return transport.Tag{}, nil
		}
		s.relax(s.Manners.Crowded)
	}
}
