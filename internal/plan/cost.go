package plan

import (
	"math/bits"
	"time"
)

// The cost model's constants. Times are in nanoseconds and rates in bytes per
// microsecond, which is MB/s.
const (
	sharedRound    = 100  // until a rank sees what a peer stored in shared memory
	sharedMessage  = 20   // to send or receive one message there
	networkRound   = 7000 // the same two over TCP
	networkMessage = 3000
	crowdedRound   = 1500 // added to a round, per rank that shares a core

	passRate    = 15_000 // a step's pass over its blocks
	sharedRate  = 10_000 // fetching an operand from another core, on top of the pass
	networkRate = 3_000  // TCP, for all ranks of a host together

	busyCores = 16      // cores that a host's memory serves at full speed at once
	staging   = 1 << 20 // bytes that the engine divides among Width or Intake chunks

	// privateBytes stands in for a block size that ranks do not all know.
	privateBytes = 16 << 10
)

// An estimate adds up the time along a plan's critical path. A recipe tells it
// what one stripe does, in messages and blocks. Where it says how many ranks
// are active, it means on the fullest host, whose cores, memory and network
// link they share.
type estimate struct {
	*layout
	Shape
	collective Collective
	shared     bool
	crowding   int

	block   int // bytes
	stripes int
	total   int // nanoseconds
}

func predict(c Collective, a Algorithm, bytes int, l *layout, f Facts) time.Duration {
	r := l.recipe(c, a)
	e := estimate{
		layout: l, Shape: r.shape(l), collective: c,
		shared: f.Shared, crowding: max(f.Crowding, 1), block: bytes,
	}
	if !c.PerRank() {
		e.block = ceilDiv(bytes, e.Blocks)
	}
	chunks := e.Width
	if e.far(l.hosts > 1) {
		chunks = max(chunks, e.Intake)
	}
	e.stripes = max(ceilDiv(e.block, max(staging/chunks, 1)), 1)
	r.cost(&e)
	return time.Duration(e.total)
}

// far reports whether a message goes over the network.
func (e *estimate) far(leavesHost bool) bool { return leavesHost || !e.shared }

// rounds adds n waits for a peer.
func (e *estimate) rounds(far bool, n int) { e.add(product(e.stripes, n, e.latency(far))) }

// talk adds the messages, and the blocks in them, that each active rank sends or
// receives. Links are full duplex, so only the busier direction counts.
func (e *estimate) talk(far bool, active, messages, blocks int) {
	turns := e.turns(active)
	if far {
		e.add(product(e.stripes, messages, turns, networkMessage))
		e.add(transfer(product(e.block, blocks, active), networkRate))
	} else {
		e.add(product(e.stripes, messages, turns, sharedMessage))
		e.add(transfer(product(e.block, blocks, turns), sharedRate))
	}
}

// pass adds the blocks that each active rank's steps go over.
func (e *estimate) pass(active, blocks int) {
	e.add(transfer(product(e.block, blocks, e.turns(active)), passRate))
}

func (e *estimate) latency(far bool) int {
	latency := sharedRound
	if far {
		latency = networkRound
	}
	if e.crowding > 1 {
		latency += product(crowdedRound, e.crowding)
	}
	return latency
}

// turns returns how many times longer work takes when active ranks all do it.
func (e *estimate) turns(active int) int {
	return ceilDiv(active, min(ceilDiv(e.perHost, e.crowding), busyCores))
}

// forever is where the arithmetic saturates: 73 years.
const forever = 1 << 61

func (e *estimate) add(ns int) { e.total = min(e.total+ns, forever) }

func transfer(bytes, rate int) int {
	return min(product(bytes/rate, 1000)+bytes%rate*1000/rate, forever)
}

func product(factors ...int) int {
	p := uint64(1)
	for _, factor := range factors {
		high, low := bits.Mul64(p, uint64(factor))
		if p = min(low, forever); high != 0 {
			p = forever
		}
	}
	return int(p)
}
