package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/transport"
)

const (
	// A sleeping rank asks those it waits for what they are doing, at first
	// after askAfter and then ever more rarely.
	askAfter = 100 * time.Millisecond
	askEvery = time.Second

	// explainFor is how long the control plane has to explain a broken stream.
	explainFor = 500 * time.Millisecond

	// lastWordsFor is how long a call that has timed out waits to hear whom
	// its peers are waiting for in turn.
	lastWordsFor = 30 * time.Millisecond
)

// sleep waits without using the processor, and looks into why it takes so long.
func (w *waiter) sleep(ctx context.Context, t task, start time.Time) *fault.Fault {
	defer t.blame(nil)
	defer w.timer.Stop()
	var brokenAt time.Time
	nextAsk := start.Add(askAfter)
	for {
		// All that can end the wait is noted before the last look at the task,
		// so whatever a peer sent before it went still counts.
		news, failed := w.group.Changed(), w.group.Fault() != nil
		verdict, broken := w.watch(t)
		if w.linger(t) {
			return nil
		}

		now := time.Now()
		switch {
		case failed:
			return w.group.SecondhandFault()
		case verdict != nil:
			return verdict
		case ctx.Err() != nil:
			blamed := w.lastWords(errors.Is(ctx.Err(), context.DeadlineExceeded))
			return fault.FromContext(ctx, blamed, waitedFor(t, blamed, now.Sub(start)))
		case w.Timeout > 0 && now.Sub(start) >= w.Timeout:
			blamed := w.lastWords(true)
			return fault.New(fault.TimedOut, blamed, "%s (GOCCL_TIMEOUT)", waitedFor(t, blamed, w.Timeout))
		case broken == nil:
		case brokenAt.IsZero():
			brokenAt, nextAsk = now, now
		case now.Sub(brokenAt) >= explainFor:
			return broken
		}

		if !now.Before(nextAsk) {
			w.ask()
			if nextAsk = now.Add(min(max(now.Sub(start), askAfter), askEvery)); broken != nil {
				nextAsk = now.Add(askAfter)
			}
		}
		t.blame(w.blamed())
		pause := nextAsk.Sub(now)
		if w.Timeout > 0 {
			pause = min(pause, w.Timeout-now.Sub(start))
		}
		w.timer.Reset(pause)
		select {
		case <-w.bell:
		case <-news:
		case <-ctx.Done():
		case <-w.timer.C:
		}
	}
}

// watch hangs the bell on the task's ports. It returns the fault if a peer can
// never do its part, and else what to report if a broken stream stays a mystery.
func (w *waiter) watch(t task) (verdict, broken *fault.Fault) {
	for _, p := range t.networkPorts() {
		p.Watch(w.bell)
	}
	w.awaited = t.awaited(w.awaited[:0])
	for _, p := range w.awaited {
		p.Watch(w.bell)
		status, _ := w.group.Status(p.rank)
		if f := t.examine(p.rank, status); f != nil {
			return f, nil
		}
		// What a rank sent before it went may still be on the way.
		err, silent := p.Poll(), !p.open()
		if status.Closed {
			silent = !slices.Contains(status.Partners, w.Rank())
		}
		switch {
		case status.Gone != "" && (err != nil || silent):
			verdict = fault.New(fault.PeerLost, []int{p.rank}, "rank %d %s, and is needed for %s", p.rank, status.Gone, t.describe())
		case errors.Is(err, transport.ErrShut):
			broken = fault.New(fault.PeerLost, []int{p.rank}, "rank %d has left the communicator", p.rank)
		case err != nil:
			broken = fault.New(fault.PeerLost, []int{p.rank}, "the link from rank %d to rank %d broke: %v", w.Rank(), p.rank, err)
		}
	}
	return verdict, broken
}

// linger keeps trying the task for as long as Stream.Watch asks.
func (w *waiter) linger(t task) bool {
	for start, late := time.Now(), false; !t.advance(); late = time.Since(start) > 5*time.Microsecond {
		if late {
			return false
		}
	}
	return true
}

func (w *waiter) ask() {
	for _, p := range w.awaited {
		w.group.Ask(p.rank)
	}
}

// blamed returns the awaited ranks, or those that they wait for in turn.
func (w *waiter) blamed() []int {
	var ranks []int
	for _, p := range w.awaited {
		if status, _ := w.group.Status(p.rank); len(status.Blames) > 0 && !slices.Contains(status.Blames, w.Rank()) {
			ranks = append(ranks, status.Blames...)
		} else {
			ranks = append(ranks, p.rank)
		}
	}
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

// lastWords returns the ranks to blame, if need be after asking once more.
func (w *waiter) lastWords(ask bool) []int {
	if !ask {
		return w.blamed()
	}
	w.ask()
	stale := func(p *port) bool { _, fresh := w.group.Status(p.rank); return !fresh }
	w.timer.Reset(lastWordsFor)
	for news := w.group.Changed(); slices.ContainsFunc(w.awaited, stale); news = w.group.Changed() {
		select {
		case <-news:
		case <-w.timer.C:
			return w.blamed()
		}
	}
	return w.blamed()
}

func waitedFor(t task, ranks []int, d time.Duration) string {
	return fmt.Sprintf("%s waited %v for %s", t.describe(), d.Round(time.Millisecond), fault.Name(ranks...))
}
