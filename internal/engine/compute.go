package engine

import (
	"time"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/kernel"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/plan"
	"github.com/goccl/goccl/internal/transport"
)

// The least chunks that are lent and not staged. A loan must be waited for,
// unless it is a question, whose answer is waited for anyway.
var (
	lendFrom         = tune("LF", 32<<10)
	lendQuestionFrom = tune("LQ", 2<<10)
)

// compute folds the step's operands into its buffers and its message, in one
// pass. It reports false, having done nothing, if it must wait.
func (l *lane) compute(s *step) bool {
	var staged []byte
	if len(s.targets) > 0 {
		if !l.prepare(s) {
			return false
		}
		if l.staged {
			staged = l.out.Data.Bytes
		}
	}
	var began time.Time
	if l.bypass = false; staged != nil && l.cold {
		l.bypass, began = l.gauge.before(l.size, l.streaming)
	}
	at := 0
	for i, block := range s.blocks {
		if n := l.chunkBytes(s, block); n > 0 {
			l.computeChunk(s, i, at, n, staged)
			at += n
		}
	}
	if !began.IsZero() {
		l.gauge.after(l.size*len(s.from), began)
	}
	return true
}

// computeChunk handles the n bytes of the step's block i, which lie at the
// given offset in its messages.
func (l *lane) computeChunk(s *step, i, at, n int, staged []byte) {
	srcs, dsts := l.srcs[:0], l.dsts[:0]
	for _, place := range s.from {
		if place.IsPeer() {
			srcs = append(srcs, l.inbound[place].Data.Bytes[at:at+n])
		} else {
			srcs = append(srcs, l.chunkAt(s, place, i, n))
		}
	}
	copying := len(srcs) == 1 && (!s.final || l.Op == Custom)

	// Final results that nobody reads soon come first, to bypass the cache.
	streamed := 0
	add := func(dst []byte, stream bool) {
		if dsts = append(dsts, dst); stream {
			dsts[streamed], dsts[len(dsts)-1] = dst, dsts[streamed]
			streamed++
		}
	}
	for _, place := range s.stores {
		if dst := l.chunkAt(s, place, i, n); !copying || !mem.Same(dst, srcs[0]) {
			l.touched = l.touched || place == plan.Output
			add(dst, l.streaming && place == plan.Output && !s.rewritten && (copying || !l.inPlace) && !l.sendsHome(s))
		}
	}
	for _, t := range s.targets {
		if t.source >= 0 {
			if m := &l.inbound[t.source]; len(m.Room.Bytes) > 0 {
				add(m.Room.Bytes[at:at+n], l.streaming && !mem.Same(m.Room.Bytes, m.Data.Bytes))
			}
		}
	}
	if staged != nil {
		add(staged[at:at+n], l.bypass)
	}
	l.srcs, l.dsts = srcs, dsts

	switch {
	case len(dsts) == 0:
	case copying:
		kernel.Copy(dsts, srcs[0], streamed)
	case l.Op == Custom:
		l.foldCustom(dsts, srcs)
	case s.final:
		l.kernel.Reduce(dsts, srcs, l.operands, streamed)
	default:
		l.kernel.Reduce(dsts, srcs, 1, streamed)
	}
}

// foldCustom folds in a buffer of its own, since a destination may be a source.
func (l *lane) foldCustom(dsts, srcs [][]byte) {
	l.accumulator = append(l.accumulator[:0], srcs[0]...)
	for _, src := range srcs[1:] {
		l.fold(l.accumulator, src)
	}
	kernel.Copy(dsts, l.accumulator, 0)
}

// sendsHome reports whether the step's message is read from its own buffer.
func (l *lane) sendsHome(s *step) bool { return len(s.targets) > 0 && !l.staged && !l.allPlaced }

// prepare decides where the step's message will lie: where it is anyway, if
// every target can take it from there, and otherwise on the stage.
func (l *lane) prepare(s *step) bool {
	m := &l.out
	m.Tag, m.Role, m.InCell = l.tagFor(s), transport.Plain, false
	l.loan, l.staged, l.cold = nil, false, false
	inline := transport.MaxMessage
	l.allPlaced = true
	for i := range s.targets {
		t := &s.targets[i]
		if t.inline == 0 && !t.open() {
			l.blocker = t.port
			return false
		}
		if l.roleFor(t) != transport.Placed {
			inline, l.allPlaced = min(inline, t.inline), false
		}
	}
	atHome := s.home != nowhere && len(s.blocks) == 1
	switch {
	case l.allPlaced:
		m.Data = l.inbound[s.targets[0].source].Room
	case l.size == 0:
		m.Data = mem.Span{}
	case atHome && l.size <= inline:
		m.Data = mem.Span{Bytes: l.chunkAt(s, s.home, 0, l.size)}
	case atHome && l.mayLend(s) && l.lend(s, s.home, &m.Data):
		l.loan = &l.callerLoans
	case len(s.targets) == 1 && !s.asks && l.takeCell(s.targets[0].port):
	default:
		var err error
		if m.Data, l.blocker, err = l.stage.take(l.size, l.schedule.stage); err != nil {
			l.fault = fault.New(fault.Aborted, []int{l.engine.Rank()}, "rank %d: %w", l.engine.Rank(), err)
		}
		if err != nil || l.blocker != nil {
			return false
		}
		l.loan, l.staged, l.cold = &l.stage.bank.loans, true, inline < transport.MaxMessage
	}
	if s.asks && l.size > 0 {
		l.offerRoom(s, inline)
	}
	return true
}

func (l *lane) takeCell(p *port) bool {
	l.out.Data = mem.Span{Bytes: p.cell(l.size)}
	l.staged = l.out.Data.Bytes != nil
	l.out.InCell = l.staged
	return l.staged
}

func (l *lane) mayLend(s *step) bool {
	if s.asks {
		return l.size >= lendQuestionFrom
	}
	return l.size >= lendFrom && (!s.rewritten || s.home == plan.Input && !l.inPlace)
}

// lend describes the step's chunk of a buffer as peers can reach it, if they can.
func (l *lane) lend(s *step, place plan.Place, span *mem.Span) bool {
	if place == plan.Scratch {
		return false
	}
	slice, _ := l.locate(place, s.blocks[0])
	chunk, pages := l.chunkAt(s, place, 0, l.size), mem.Lendable(slice)
	if !mem.Within(chunk, pages.Bytes) {
		return false
	}
	*span, l.lent = mem.Span{Bytes: chunk, Region: pages.Region}, append(l.lent, chunk)
	return true
}

// offerRoom makes the message a question, if there is a good place for the
// answer. Output is best. The next best is over the staged question, whose cache
// lines the peer will just have read.
func (l *lane) offerRoom(s *step, inline int) {
	m := &l.out
	switch {
	case l.size <= inline && inline < transport.MaxMessage:
		return
	case l.size <= inline:
		m.Room = mem.Span{Bytes: l.chunkAt(s, plan.Output, 0, l.size)}
		l.touched = true
	case l.size >= lendQuestionFrom && l.lend(s, plan.Output, &m.Room):
		l.touched = true
	case l.staged:
		m.Room, l.cold = m.Data, false
	default:
		return
	}
	m.Role = transport.Question
}

// chunkBytes returns how much of a block lies in the lane's stripe.
func (l *lane) chunkBytes(s *step, block int) int {
	return max(0, min(l.chunk, l.blockBytes(s, block)-l.offset))
}

// chunkAt returns the n bytes of the step's block i in one of the buffers.
func (l *lane) chunkAt(s *step, place plan.Place, i, n int) []byte {
	if place == plan.Scratch {
		return l.scratch[s.slots[i]*min(l.chunk, l.block):][:n]
	}
	slice, offset := l.locate(place, s.blocks[i])
	return slice[offset+l.offset:][:n]
}
