package proctest

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/goccl/goccl"
)

const overTCP = "GOCCL_TRANSPORT=tcp"

// needStopped starts each kind of one-sided wait that a stopped rank holds up. Over
// shared memory, only one for a signal waits at all.
func needStopped(job ranks, victim *process, transport string) calls {
	victim.stop()
	stopped := victim.rank
	others := job.except(stopped)
	waiting := others.start(awaitSignal(1))
	if transport == overTCP {
		for _, s := range []step{put(message{stopped, small}), getBack(message{stopped, small}), fetchAdd(stopped), flood(stopped)} {
			waiting = append(waiting, others.start(s)...)
		}
	}
	return waiting.blocked()
}

func TestKilledDuringOneSidedWaits(t *testing.T) {
	for _, victim := range []int{0, 2} {
		t.Run(fmt.Sprint("rank", victim), func(t *testing.T) {
			overTransports(t, func(t *testing.T, transport string) {
				job := newStagedJob(t, 3, small, transport)
				waiting := needStopped(job, job[victim], transport)
				job[victim].kill()
				waiting.endWithin(time.Second).fail(goccl.ErrPeerLost, victim)
				job.except(victim).start(leave).endWithin(0).succeed()
			})
		})
	}
}

var idle = plain(func(ctx context.Context) error {
	<-ctx.Done()
	return nil
})

// In a ring, most ranks have never dealt with the victim.
func TestKilledDuringOneSidedWaitsAfterRankZeroLeft(t *testing.T) {
	overTransports(t, func(t *testing.T, transport string) {
		job := newStagedJob(t, 6, small, transport, "GOCCL_ALGO=ring")
		job[0].do(leave)
		job[0].exit()
		waiting := job[1].start(awaitSignal(1))
		append(job[4].start(idle), waiting...).blocked()
		job[4].kill()
		waiting.endWithin(time.Second).fail(goccl.ErrPeerLost, 4)

		job = newStagedJob(t, 3, small, transport)
		job[0].do(leave)
		job[0].exit()
		waiting = needStopped(job.except(0), job[2], transport)
		job[2].kill()
		waiting.endWithin(time.Second).fail(goccl.ErrPeerLost, 2)
	})
}

func TestCancelledOneSidedCallGivesItsBufferBack(t *testing.T) {
	for name, s := range map[string]step{"Get": getBack(message{1, large}), "Put": put(message{1, large})} {
		t.Run(name, func(t *testing.T) {
			job := newStagedJob(t, 2, large, overTCP)
			origin, target := job[0], job[1]
			origin.do(useAlloc, fetchAdd(1))
			target.stop()
			waiting := origin.start(s).blocked()
			origin.do(cancel)
			waiting.endWithin(100*time.Millisecond).fail(context.Canceled, 1)
			origin.do(overwrite)
			target.resume()
			target.start(awaitSignal(-1)).fail(goccl.ErrAborted, 0)
			target.do(unscribbled, leave)
			origin.do(untouched, leave, untouched, freeAll)
		})
	}
}

var unscribbled = plain(func(context.Context) error {
	if i := slices.Index(stage.window.Local(), scribble); i >= 0 {
		return fmt.Errorf("element %d was read after its put had ended", i)
	}
	return nil
})

func TestTargetMakesNoCall(t *testing.T) {
	const count = 600_000
	overTransports(t, func(t *testing.T, transport string) {
		job := newStagedJob(t, 2, count, transport)
		job[0].do(put(message{1, count}), getBack(message{1, count}), putReduce(message{1, count}), fetchAdd(1), leave)
		job[1].do(awaitSignal(3), holdsSumOf([]int{0, 0}), leave)
	})
}

func TestSignalWaitUsesNoProcessor(t *testing.T) {
	t.Parallel()
	overTransports(t, func(t *testing.T, transport string) {
		job := newStagedJob(t, 2, small, transport)
		job[0].do(put(message{1, small}))
		waiting := job[1].start(awaitSignal(2)).blocked()
		staysIdle(t, job, waiting)
		job[0].do(fetchAdd(1))
		waiting.succeed()
	})
}

func TestSendersOfBothKindsAllCount(t *testing.T) {
	const count, rounds = 40_000, 10
	job := scatteredJob(t)
	job.do(openStage(count))
	var senders []int
	var sending calls
	waiting := job[0].start(awaitSignal(2 * rounds * int64(len(job))))
	for range rounds {
		for _, p := range job {
			senders = append(senders, p.rank)
			sending = append(sending, p.request(putReduce(message{0, count})), p.request(fetchAdd(0)))
		}
	}
	append(sending, waiting...).succeed()
	job[0].do(holdsSumOf(senders))
	job.do(closeStage, leave)
}
