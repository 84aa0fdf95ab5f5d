package proctest

import (
	"fmt"
	"testing"
	"time"

	"github.com/goccl/goccl"
)

// A wait is a way for ranks to need one of them.
type wait struct {
	name string
	call func(needed int) step
	// The needed rank's own part, if it can begin that and still be needed.
	part func(other int) step
}

var waits = []wait{
	{name: "Barrier", call: func(int) step { return barriers(1) }},
	{"AllReduce", func(int) step { return allReduce(large) }, func(int) step { return allReduce(large) }},
	{name: "Recv", call: func(needed int) step { return recv(message{needed, small}) }},
	{name: "AnySource", call: func(int) step { return recv(message{goccl.AnySource, small}) }},
	{"Send", func(needed int) step { return send(message{needed, large}) }, func(other int) step { return recv(message{other, large}) }},
}

// overWaits runs a test for each wait and transport.
func overWaits(t *testing.T, test func(t *testing.T, w wait, transport string)) {
	for _, w := range waits {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			overTransports(t, func(t *testing.T, transport string) { test(t, w, transport) })
		})
	}
}

// on stops a rank, in mid-call if it can, and starts the others' calls.
func (w wait) on(job ranks, stopped int) calls {
	others := job.except(stopped)
	if w.part != nil {
		job[stopped].start(w.part(others[0].rank)).blocked()
	}
	job[stopped].stop()
	return others.start(w.call(stopped))
}

func TestKilledWhileOthersWait(t *testing.T) {
	for _, victim := range []int{0, 2} {
		t.Run(fmt.Sprint("rank", victim), func(t *testing.T) {
			overWaits(t, func(t *testing.T, w wait, transport string) {
				job := newJob(t, 3, transport)
				waiting := w.on(job, victim).blocked()
				job[victim].kill()
				waiting.endWithin(time.Second).fail(goccl.ErrPeerLost, victim)

				survivors := job.except(victim)
				survivors.start(barriers(1)).fail(goccl.ErrPeerLost, victim)
				survivors.start(leave).endWithin(0).succeed()
			})
		})
	}
}

// In a ring most ranks exchange nothing with the victim. Each survivor exits as
// soon as it knows, which must not shift the blame onto it.
func TestKilledInFullFlow(t *testing.T) {
	for _, victim := range []int{0, 3} {
		t.Run(fmt.Sprint("rank", victim), func(t *testing.T) {
			overTransports(t, func(t *testing.T, transport string) {
				job := newJob(t, 5, transport, "GOCCL_ALGO=ring")
				job.do(allReduce(small))
				loop := repeat(allReduce(50_000))
				job[victim].start(loop)
				busy := job.except(victim).start(loop).goOnFor(50 * time.Millisecond)
				job[victim].kill()
				for _, c := range busy {
					calls{c}.endWithin(time.Second).fail(goccl.ErrPeerLost, victim)
					c.exit()
				}
			})
		})
	}
}

func TestKilledAfterRankZeroLeft(t *testing.T) {
	overTransports(t, func(t *testing.T, transport string) {
		job := newJob(t, 3, transport)
		job[0].do(leave)
		job[0].exit()
		waiting := job[1].start(recv(message{2, small})).blocked()
		job[2].kill()
		waiting.endWithin(time.Second).fail(goccl.ErrPeerLost, 2)
	})
}
