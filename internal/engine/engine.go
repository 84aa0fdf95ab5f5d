// Package engine runs one rank's calls over its links. It cuts a call into
// stripes, steps through the plan for each, checks that the peers make the same
// call, and does all the waiting.
package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/member"
	"github.com/goccl/goccl/internal/plan"
	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/topo"
)

// Links gives an engine the links to the ranks of the job.
type Links interface {
	// Link returns the link to a rank, or nil if there is none yet.
	Link(rank int) transport.Link
	// Connect starts making a link. The group has news when that is over.
	Connect(rank int)
	// Count returns how many links there are. It never falls.
	Count() int
}

// Settings are the same for all communicators of a rank.
type Settings struct {
	Overrides    plan.Overrides
	Reproducible bool
	Timeout      time.Duration // of one wait; zero for none
	PeerTimeout  time.Duration // zero for none
	CacheShare   int           // this rank's share of the last-level cache, in bytes
	Manners      Manners
}

// An Engine serves one communicator on one rank.
type Engine struct {
	Settings
	group      *member.Group
	links      Links
	facts      plan.Facts
	neighbours []int // the ranks that this one shares memory with, ascending
	arena      *mem.Arena

	office   office
	backlog  backlog
	reported atomic.Bool // some call has returned the group's fault

	// busy is held throughout a collective, and guards all below.
	busy    sync.Mutex
	closed  bool
	ledger  ledger
	planner planner
	run     run
	waiter  waiter
}

// New returns the engine of a group whose ranks lie as the facts say.
func New(group *member.Group, links Links, facts plan.Facts, settings Settings) (*Engine, error) {
	e := &Engine{Settings: settings, group: group, links: links, facts: facts}
	if hosts, _ := facts.Graph.Layer(topo.Host); facts.Shared {
		e.neighbours = hosts.Instances[hosts.InstanceOf(group.Rank)]
	}
	bank := bankBytes(e.Size())
	var err error
	if e.arena, err = mem.NewArena(2*(numLanes*bank+bulkBank) + cellBytes + len(e.neighbours)*peerBytes); err != nil {
		return nil, err
	}
	for i := range e.run.lanes {
		if err := e.run.lanes[i].init(e, i, bank); err != nil {
			e.arena.Close()
			return nil, err
		}
	}
	e.run.engine, e.office.Engine, e.office.ports = e, e, newPorts(e, officeChannel)
	e.waiter.init(e)
	group.Report(e.ledger.status)
	return e, nil
}

// Rank returns this rank's number in the communicator.
func (e *Engine) Rank() int { return e.group.Rank }

// Size returns the number of ranks.
func (e *Engine) Size() int { return e.facts.Graph.Ranks }

// Group returns the communicator's membership.
func (e *Engine) Group() *member.Group { return e.group }

// Facts returns what the ranks agreed about their layout.
func (e *Engine) Facts() plan.Facts { return e.facts }

// A Failure is the outcome of a call that did not succeed.
type Failure struct {
	*fault.Fault
	InputIntact bool
}

var (
	errClosed     = &fault.Fault{Kind: fault.Closed}
	errConcurrent = fault.Invalidf("another goroutine is in a collective on this communicator")
)

// Do carries out a collective.
func (e *Engine) Do(ctx context.Context, call *Call) *Failure {
	if !e.busy.TryLock() {
		return e.doLast(ctx, call)
	}
	if call.Fold != nil {
		return e.doGuarded(ctx, call)
	}
	failure := e.do(ctx, call)
	e.busy.Unlock()
	return failure
}

// doGuarded is do and then unlock. It does not let a panic in the caller's function hang the job.
func (e *Engine) doGuarded(ctx context.Context, call *Call) *Failure {
	defer e.busy.Unlock()
	returned := false
	defer func() {
		if !returned {
			e.fail(ctx, fault.New(fault.Aborted, []int{e.Rank()}, "the function of %s panicked on rank %d", call.Name(), e.Rank()))
		}
	}()
	failure := e.do(ctx, call)
	returned = true
	return failure
}

func (e *Engine) do(ctx context.Context, call *Call) *Failure {
	if call.Refusal != nil || e.closed || e.group.Fault() != nil || ctx.Err() != nil {
		return e.refuse(ctx, call.Refusal)
	}
	s := e.planner.slot(&call.Signature)
	if s.program == nil || !call.equals(&s.Signature) || call.Form == Private {
		if f := e.schedule(s, call); f != nil {
			return e.refuse(ctx, f)
		}
	}
	tag, done := e.ledger.enter(s.words), 0
	if s.short && s.program.sprint != nil {
		if done = e.sprint(call, s, tag); done == len(s.program.sprint) {
			return nil
		}
	}
	if f := e.run.execute(ctx, call, s, tag, done); f != nil {
		return e.fail(ctx, f)
	}
	return nil
}

// refuse turns a call down before it has begun. It still uses up its number,
// so that ranks that do make it cannot pair it with this rank's next.
func (e *Engine) refuse(ctx context.Context, why *fault.Fault) *Failure {
	if e.closed {
		return &Failure{errClosed, true}
	}
	if f := e.secondhand(); f != nil {
		e.reported.Store(true)
		e.group.Fail(f) // waits for the news to be out
		return &Failure{f, true}
	}
	if why == nil {
		why = notStarted(ctx)
	}
	e.ledger.enter(refused)
	return &Failure{why, true}
}

// fail ends a call that has begun, and with it the communicator.
func (e *Engine) fail(ctx context.Context, f *fault.Fault) *Failure {
	if e.group.Fail(f) != f {
		f = firsthand(ctx, e.secondhand())
	}
	e.reported.Store(true)
	intact := e.run.inputIntact()
	e.shutLanes()
	return &Failure{f, intact}
}

// secondhand returns the group's fault, if any, for a call that did not cause it.
func (e *Engine) secondhand() *fault.Fault {
	if f := e.group.Fault(); f != nil && f.Kind == fault.Closed { // by this rank
		return f
	}
	return e.group.SecondhandFault()
}

// firsthand puts a call's own cancellation before another's. Ranks often share a
// context or a deadline, and which was first is chance.
func firsthand(ctx context.Context, f *fault.Fault) *fault.Fault {
	if f.Secondhand && ctx.Err() != nil {
		return fault.FromContext(ctx, f.Ranks, f.Detail)
	}
	return f
}

// shutLanes ends the collectives' streams, and takes back what they lent.
func (e *Engine) shutLanes() {
	for i := range e.run.lanes {
		e.run.lanes[i].ports.shutAll()
	}
	e.run.abandon()
}

// Abort fails the communicator on all ranks.
func (e *Engine) Abort(f *fault.Fault) { e.group.Fail(f) }

// Close ends a call in progress and releases the engine. It returns any mismatch
// that no call has reported, or why a send that had returned could not be
// delivered. It must be called once.
func (e *Engine) Close() *fault.Fault {
	if !e.busy.TryLock() {
		e.group.Fail(fault.New(fault.Closed, nil, "Close was called during a collective"))
		e.busy.Lock()
	}
	defer e.busy.Unlock()
	e.closed = true
	unsent := e.office.close()
	partners := e.office.ports.appendOpen(nil)
	for i := range e.run.lanes {
		partners = e.run.lanes[i].ports.appendOpen(partners)
	}
	e.group.Close(partners)
	e.shutLanes()
	e.office.ports.shutAll()
	e.arena.Close()
	if f := e.group.Fault(); f != nil && f.Kind == fault.Mismatch && !e.reported.Load() {
		return f
	}
	return unsent
}
