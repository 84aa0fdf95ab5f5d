package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/transport"
)

// ask requests the status of the awaited ranks over the control plane.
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
	if ask {
		w.refresh(lastWordsFor)
	}
	return w.blamed()
}

// investigate returns the fault of a message whose tag is wrong. Where the two
// tags do not show why, the ranks parted ways in an earlier call.
func (w *waiter) investigate(want transport.Tag, from *port, got transport.Tag) *fault.Fault {
	if number(want) != number(got) || describeCall(want) == describeCall(got) {
		w.awaited = append(w.awaited[:0], from)
		w.refresh(explainFor)
		status, _ := w.group.Status(from.rank)
		if f := w.compare(from.rank, status); f != nil {
			return f
		}
	}
	return w.mismatch(want, from.rank, got)
}

// refresh asks the awaited ranks, and waits so long for their answers.
func (w *waiter) refresh(patience time.Duration) {
	w.ask()
	stale := func(p *port) bool { _, fresh := w.group.Status(p.rank); return !fresh }
	w.timer.Reset(patience)
	defer w.timer.Stop()
	for news := w.group.Changed(); w.group.Fault() == nil && slices.ContainsFunc(w.awaited, stale); news = w.group.Changed() {
		select {
		case <-news:
		case <-w.timer.C:
			return
		}
	}
}

func waitedFor(call string, ranks []int, d time.Duration) string {
	whom := "any rank"
	if len(ranks) > 0 {
		whom = fault.Name(ranks...)
	}
	return fmt.Sprintf("%s waited %v for %s", call, d.Round(time.Millisecond), whom)
}

func timedOut(call string, ranks []int, timeout time.Duration) *fault.Fault {
	return fault.New(fault.TimedOut, ranks, "%s (GOCCL_TIMEOUT)", waitedFor(call, ranks, timeout))
}

// leftover looks, between calls, for a message of a call that this rank has
// completed without it. That is the only trace of ranks that all took themselves
// for senders.
func (e *Engine) leftover() *fault.Fault {
	if e.group.Fault() != nil {
		return nil
	}
	for _, p := range e.run.lanes[0].ports.byRank {
		if !p.hasStream() {
			continue
		}
		var m transport.Message
		if _ = p.Poll(); !p.Recv(&m, nil) || int32(number(m.Tag)-e.ledger.number) > 0 {
			continue
		}
		// A call that this rank refused has had its error.
		if mine := e.ledger.nearest(number(m.Tag)); mine.B != refused.rest {
			return e.waiter.investigate(mine, p, m.Tag)
		}
	}
	return nil
}
