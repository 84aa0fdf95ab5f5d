package engine

import (
	"slices"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/plan"
	"github.com/goccl/goccl/internal/transport"
)

// A lane runs the plan for one stripe after another. It has its own streams
// and staging, so what the checker proves of one plan holds for each lane.
type lane struct {
	*run
	index   int
	ports   ports
	stage   stage
	scratch []byte

	running bool
	binding *binding
	offset  int // of the stripe in each block
	next    int // step

	// The step in progress.
	phase        phase
	done         int // sources received or targets sent to
	size         int // of its messages
	inbound      []transport.Message
	out          transport.Message
	loan         *loans // to which out's payload belongs, if it is lent
	blocker      *port
	allPlaced    bool
	bypass       bool // it is written past the cache
	staged, cold bool // out's payload is a copy, in memory that another core read last

	callerLoans loans
	lent        [][]byte // of the caller's memory, and not known to be back
	srcs, dsts  [][]byte
	accumulator []byte
}

type phase uint8

const (
	starting phase = iota
	receiving
	computing
	sending
)

// mostLent bounds the bytes that a lane may have to reclaim after a failure.
const mostLent = 2 << 20

// rewindFrom is the chunk size from which a look at the peers' progress costs
// less than staging in cold memory.
var rewindFrom = tune("RW", 8<<10)

func (l *lane) init(e *Engine, index, bank int) error {
	l.run, l.index, l.ports = &e.run, index, newPorts(e, index)
	l.callerLoans.ledger = callerLedger
	return l.stage.init(e.arena, bank, stageLedgers)
}

// start begins the lane's first stripe of a call.
func (l *lane) start(offset int) {
	p := l.program
	if p.lanes[l.index] == nil {
		p.lanes[l.index] = p.bind(&l.ports)
		for _, s := range p.lanes[l.index].steps {
			if missing := len(s.sources) - len(l.inbound); missing > 0 {
				l.inbound = append(l.inbound, make([]transport.Message, missing)...)
			}
			l.srcs = slices.Grow(l.srcs[:0], len(s.from))
		}
	}
	if need := p.scratch * min(l.chunk, l.block); need > len(l.scratch) {
		l.scratch = make([]byte, max(need, min(2*need, len(l.stage.bank.Bytes))))
	}
	l.binding, l.running = p.lanes[l.index], true
	l.begin(offset)
}

func (l *lane) begin(offset int) {
	l.offset, l.next = offset, 0
	if l.block >= rewindFrom {
		l.stage.rewind()
	}
}

// advance goes on until it must wait or the stripe is over, and reports whether
// anything happened.
func (l *lane) advance() (moved bool) {
	for steps := l.binding.steps; l.next < len(steps); l.next++ {
		phase, done := l.phase, l.done
		if !l.step(&steps[l.next]) {
			return moved || l.phase != phase && phase != starting || l.done != done
		}
		moved = true
	}
	offset := l.offset + numLanes*l.chunk
	if len(l.lent) > 0 && (offset >= l.block || len(l.lent)*l.chunk >= mostLent) {
		if l.blocker = l.callerLoans.pending(); l.blocker != nil {
			return moved
		}
		clear(l.lent)
		l.lent = l.lent[:0]
	}
	if offset < l.block {
		l.begin(offset)
	} else {
		l.running = false
		l.active--
	}
	return true
}

// step reports whether it completed the step. If not, it resumes where it was.
func (l *lane) step(s *step) bool {
	switch l.phase {
	case starting:
		l.size = 0
		for _, block := range s.blocks {
			l.size += l.chunkBytes(s, block)
		}
		if l.size == 0 && l.offset > 0 { // the first stripe is sent regardless, for its tag
			return true
		}
		l.phase = receiving
		fallthrough
	case receiving:
		for ; l.done < len(s.sources); l.done++ {
			if !l.receive(s, l.done) {
				return false
			}
		}
		l.phase, l.done = computing, 0
		fallthrough
	case computing:
		if !l.compute(s) {
			return false
		}
		for _, p := range s.sources {
			p.Release()
		}
		l.phase = sending
		fallthrough
	default:
		for ; l.done < len(s.targets); l.done++ {
			if !l.send(s, &s.targets[l.done]) {
				return false
			}
		}
		l.phase, l.done = starting, 0
		return true
	}
}

// receive waits for one of the step's sources, and checks what it sent.
func (l *lane) receive(s *step, i int) bool {
	p, m := s.sources[i], &l.inbound[i]
	var into []byte
	if len(s.from) == 1 && len(s.blocks) == 1 && s.home != nowhere && l.size <= p.inline && l.network {
		into = l.chunkAt(s, s.home, 0, l.size)
		l.touched = l.touched || s.home == plan.Output
	}
	if !p.Recv(m, into) {
		l.blocker = p
		return false
	}
	if want := l.tagFor(s); m.Tag != want || len(m.Data.Bytes) != l.size {
		l.fault = l.engine.waiter.investigate(want, p, m.Tag)
		return false
	}
	if room := len(m.Room.Bytes); room != 0 && room != l.size {
		l.fault = fault.New(fault.Mismatch, []int{p.rank}, "rank %d offered %d bytes for an answer of %d", p.rank, room, l.size)
		return false
	}
	return true
}

func (l *lane) send(s *step, t *target) bool {
	m := &l.out
	if !s.asks {
		m.Role = l.roleFor(t)
	}
	if !t.send(m) {
		l.blocker = t.port
		return false
	}
	if l.loan != nil && m.Role != transport.Placed {
		l.loan.add(t.port)
	}
	return true
}

// roleFor tells whether the message to a target answers its question.
func (l *lane) roleFor(t *target) transport.Role {
	switch {
	case t.source < 0 || l.inbound[t.source].Role != transport.Question:
		return transport.Plain
	case len(l.inbound[t.source].Room.Bytes) == 0:
		return transport.Answer
	default:
		return transport.Placed
	}
}

// tagFor returns the tag of a step's messages. Where only the two ends know a
// block's count, it takes the place of the call's.
func (l *lane) tagFor(s *step) transport.Tag {
	if l.Form == Private {
		return transport.Tag{A: uint64(l.blockBytes(s, s.blocks[0]) / max(l.ElemSize, 1)), B: l.tag.B, C: l.tag.C}
	}
	return l.tag
}

// awaited adds the ports that hold the lane up.
func (l *lane) awaited(list []*port) []*port {
	if l.blocker != nil {
		list = append(list, l.blocker)
	}
	if l.phase == receiving {
		sources := l.binding.steps[l.next].sources
		for i := l.done + 1; i < len(sources); i++ {
			if !sources[i].Recv(&l.inbound[i], nil) {
				list = append(list, sources[i])
			}
		}
	}
	return list
}
