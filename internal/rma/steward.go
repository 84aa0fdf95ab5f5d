package rma

import (
	"sync/atomic"
	"time"

	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/internal/wait"
)

// explainFor is how long the control plane has to say why a stream ended.
const explainFor = 50 * time.Millisecond

// A steward is the goroutine that works while no caller does. It alone sleeps on
// the streams, and wakes the callers that sleep. While callers poll the links it
// takes naps, so a nap is the longest that they leave work undone.
type steward struct {
	*Hub
	state     atomic.Int32
	bell      transport.Bell
	timer     *time.Timer
	spinner   wait.Spinner
	dismissed chan struct{}
	gone      chan struct{}
	inspected time.Time
	lockedOut atomic.Bool // a reduction has met a lock, whose holder wakes nobody
}

// The steward's states.
const (
	alone    = iota
	attended // a caller has come since it last looked
	dozing   // only the bell wakes it
)

// attend tells the steward that a caller is at work, and may leave some behind.
func (h *Hub) attend() {
	if s := &h.steward; s.state.Load() != attended && s.state.Swap(attended) == dozing {
		s.bell.Ring()
	}
}

func (s *steward) start(h *Hub) {
	s.Hub, s.spinner.Manners, s.bell, s.timer = h, h.Manners, transport.NewBell(), time.NewTimer(time.Hour)
	s.dismissed, s.gone = make(chan struct{}), make(chan struct{})
	go s.run()
}

func (s *steward) dismiss() {
	close(s.dismissed)
	<-s.gone
}

func (s *steward) run() {
	defer close(s.gone)
	defer s.timer.Stop()
	var naps wait.Naps
	for on := true; on; {
		if time.Since(s.inspected) > explainFor {
			s.inspect()
		}
		moved := s.poll()
		switch {
		case s.state.Swap(alone) == attended && s.sleepers.Load() == 0:
			on = s.rest(naps.Next(), s.bell, nil)
		case moved:
			naps, on = wait.Naps{}, s.spin()
		default:
			naps, on = wait.Naps{}, s.doze()
		}
	}
}

// spin works until nothing has happened for a while, a caller takes over or an
// inspection is due. It reports false if it has been dismissed.
func (s *steward) spin() bool {
	defer s.spinner.Stop()
	for s.spinner.Again() && (s.state.Load() != attended || s.sleepers.Load() > 0) && s.group.Fault() == nil {
		select {
		case <-s.dismissed:
			return false
		default:
		}
		if s.sleepers.Load() > 0 && s.takeNudges() {
			s.wakeAll()
		}
		if s.poll() {
			if s.spinner.Progress(); time.Since(s.inspected) > explainFor {
				break
			}
		}
	}
	return true
}

// doze sleeps until there is news, unless it finds work first. It reports false
// if it has been dismissed.
func (s *steward) doze() bool {
	news := s.group.Changed()
	if !s.state.CompareAndSwap(alone, dozing) {
		return true
	}
	pause := s.inspect()
	moved := wait.Linger(s.sweep)
	if s.wakeAll(); moved {
		return !s.networked() || s.spin()
	}
	if s.lockedOut.Swap(false) {
		pause = time.Millisecond
	}
	return s.rest(pause, s.bell, news)
}

// inspect hangs the bell on all streams, and buries the peers whose streams have
// ended. It returns when it should be called again.
func (s *steward) inspect() (pause time.Duration) {
	s.inspected, pause = time.Now(), time.Hour
	if s.failure() != nil {
		s.wakeAll()
		return pause
	}
	for _, p := range s.acquaintances() {
		end := p.watch(s.bell)
		if end == nil {
			continue
		}
		if pause = explainFor / 4; p.brokenAt.IsZero() {
			p.brokenAt = s.inspected
			p.overhear()
		}
		if (p.shared || !p.turn()) && s.inspected.Sub(p.brokenAt) >= explainFor {
			p.bury(end)
		}
	}
	return pause
}

// sweep is poll that also takes in the nudges.
func (s *steward) sweep() bool {
	nudged := s.takeNudges()
	return s.poll() || nudged
}

func (s *steward) rest(d time.Duration, bell transport.Bell, news <-chan struct{}) bool {
	s.timer.Reset(d)
	select {
	case <-s.dismissed:
		return false
	case <-s.timer.C:
	case <-bell:
	case <-news:
	}
	return true
}
