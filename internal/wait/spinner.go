// Package wait holds the manners of a rank that must wait: it first spins, then
// keeps yielding, and then its caller sleeps.
package wait

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/goccl/goccl/internal/mem"
)

const (
	spinFor  = 20 * time.Microsecond
	yieldFor = 2 * time.Millisecond

	// pollsPerLook spares most waits the clock.
	pollsPerLook = 32

	// Crowded ranks are as slow as the fullest core, and the kernel takes long to
	// even them out. So each goes back to its seat after so many yields.
	seatEvery = 256
)

// Manners say whom a waiting rank must make way for.
type Manners struct {
	Crowded    bool // other ranks, which have no core of their own
	Goroutines bool // the ranks are goroutines of one process
	Seat       int  // this rank's place among those of its host
}

// The state of this process's spinners.
var (
	spinners     atomic.Int32 // that have spun for a while
	moved        atomic.Int64 // when one last left its core
	selfishUntil atomic.Int64
	epoch        = time.Now()
)

func now() time.Duration { return time.Since(epoch) }

// A Spinner paces one goroutine's polls. After Again, a wait must end with Stop.
type Spinner struct {
	Manners
	polls, yields int
	start         time.Duration
	late          bool // it has spun for long enough
}

// Again belongs between two polls. It reports false when it is time to sleep.
func (s *Spinner) Again() bool {
	if s.polls++; s.Looked() && !s.look() {
		return false
	}
	s.Relax()
	return true
}

// Looked reports whether it is time for the checks that are too dear for every poll.
func (s *Spinner) Looked() bool { return s.polls%pollsPerLook == 0 }

// Progress starts the wait over, because something has happened.
func (s *Spinner) Progress() { s.Stop() }

// Stop ends a wait.
func (s *Spinner) Stop() {
	if s.polls >= pollsPerLook {
		spinners.Add(-1)
	}
	s.polls, s.late = 0, false
}

func (s *Spinner) look() bool {
	if s.polls == pollsPerLook {
		s.start = now()
		spinners.Add(1)
		return true
	}
	waited := now() - s.start
	if s.late = waited > spinFor; s.late {
		makeWay()
	}
	return waited < yieldFor
}

// Relax is Again for a wait whose caller counts the polls.
func (s *Spinner) Relax() {
	switch {
	case !s.Crowded && !s.late:
		mem.Pause()
	case s.Goroutines:
		runtime.Gosched()
	case !s.Crowded:
		yieldOrMove()
	default:
		if s.yields++; s.yields%seatEvery == 2 {
			takeSeat(s.Seat)
		}
		yieldCore()
	}
}

// yieldOrMove yields a core that the rank should have to itself. If another
// thread takes it, that is often the very peer, while some other core is idle,
// and the kernel can take tens of milliseconds to part them. So the rank moves,
// though only by chance, or both would.
func yieldOrMove() {
	const odds, pause = 8, 2 * time.Millisecond
	before := now()
	yieldCore()
	if now()-before > spinFor/2 && before-time.Duration(moved.Load()) > pause && rand.N(odds) == 0 {
		moved.Store(int64(now()))
		leaveCore()
	}
}

// makeWay lets other goroutines run if spinners may hold all the processors:
// the peer could be waiting for one of them. A goroutine that only computes
// keeps the processor for a whole time slice, so that is not soon repeated.
func makeWay() {
	const slice, selfishFor = 5 * time.Millisecond, 200 * time.Millisecond
	before := now()
	if int(spinners.Load()) < runtime.GOMAXPROCS(0) || before < time.Duration(selfishUntil.Load()) {
		return
	}
	runtime.Gosched()
	if after := now(); after-before > slice {
		selfishUntil.Store(int64(after + selfishFor))
	}
}

// Linger keeps trying for as long as a stream's Watch asks, and reports whether
// a try succeeded.
func Linger(try func() bool) bool {
	for start, late := now(), false; !try(); late = now()-start > 5*time.Microsecond {
		if late {
			return false
		}
	}
	return true
}
