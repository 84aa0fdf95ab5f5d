package proctest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/goccl/goccl"
)

// reduceForEver spends nearly all its time holding a lock of the peer's window.
var reduceForEver = action(func(ctx context.Context, m message) (err error) {
	for src := input(0, m.Count); err == nil; {
		err = goccl.PutReduce(ctx, stage.window, m.Peer, 0, src, goccl.Sum)
	}
	return err
})

// stopHolder stops rank 2 while it holds a lock of rank 0's window, and returns
// rank 1's reduction that waits for it.
func stopHolder(t *testing.T, settings ...string) (ranks, calls) {
	t.Helper()
	all := message{0, 1 << 14}
	job := newStagedJob(t, 3, all.Count, append(settings, "GOCCL_TRANSPORT=shm")...)
	job[2].start(reduceForEver(all))
	for range 1000 {
		time.Sleep(time.Millisecond)
		job[2].stop()
		if waiting := job[1].start(putReduce(all)); waiting[0].stuck() {
			return job, waiting
		}
		job[2].resume()
	}
	t.Fatal("the rank was never stopped with a lock")
	return nil, nil
}

// stuck waits until the call has ended or its rank keeps sleeping.
func (c *call) stuck() bool {
	for quiet := 0; quiet < 20 && !closed(c.done); time.Sleep(2 * time.Millisecond) {
		if !c.busy() {
			quiet++
		}
	}
	return !closed(c.done)
}

func TestHolderOfAReductionLock(t *testing.T) {
	t.Parallel()
	t.Run("killed", func(t *testing.T) {
		job, waiting := stopHolder(t)
		job[2].kill()
		waiting.endWithin(time.Second).fail(goccl.ErrPeerLost, 2)
	})
	t.Run("stopped", func(t *testing.T) {
		_, waiting := stopHolder(t, shortPeerTimeout)
		waiting.endWithin(peerTimeout).fail(goccl.ErrPeerLost, 2)
	})
	t.Run("resumed", func(t *testing.T) {
		job, waiting := stopHolder(t)
		job[2].resume()
		waiting.succeed()
	})
	t.Run("given up on", func(t *testing.T) {
		job, waiting := stopHolder(t)
		job[1].do(cancel)
		waiting.endWithin(100*time.Millisecond).fail(context.Canceled, 2)
	})
}

// Close may take the memory away before its rank has given the lock back.
func TestHolderOfAReductionLockLeaves(t *testing.T) {
	all := message{0, 1 << 14}
	job := newCluster(t, ipv4, ipv4).newJob(t, address4(0), []int{0, 0, 0, 1})
	job.do(openStage(all.Count))
	holding := job[2].start(reduceForEver(all)).goOnFor(20 * time.Millisecond)
	job[2].do(leave)
	holding.fail(goccl.ErrClosed)
	job.except(2).start(putReduce(all)).endWithin(time.Second).each(func(c *call) bool {
		return c.Error == "" || c.is(goccl.ErrPeerLost) && slices.Equal(c.Blamed, []int{2})
	}, "success or the loss of rank 2")
}
