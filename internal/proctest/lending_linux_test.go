package proctest

import (
	"context"
	"testing"

	"github.com/goccl/goccl"
)

const scribble = -1

// overwrite and untouched are a caller that puts its memory to another use.
var overwrite = plain(func(context.Context) error {
	for _, buf := range allocated.buffers {
		for i := range buf {
			buf[i] = scribble
		}
	}
	return nil
})

var untouched = plain(func(context.Context) error {
	for _, buf := range allocated.buffers {
		if err := verify(buf, func(int) int32 { return scribble }); err != nil {
			return err
		}
	}
	return nil
})

// overLoans runs a test for each call in which rank 0 lends memory to rank 1. The
// test begins once rank 0 has given that call up. Rank 1 is stopped inside its
// own, so the first thing that it finds on waking is the loan.
func overLoans(t *testing.T, test func(lender *process, wakePeer func())) {
	const count = 1 << 16 // enough to be lent, and so little that all of it is at once
	both := func(name string, root int) [2]step {
		s := perform(collective{name, count, root})
		return [2]step{s, s}
	}
	for name, steps := range map[string][2]step{
		"AllReduce": both("AllReduce", 0),
		"AllGather": both("AllGather", 0),
		"AllToAll":  both("AllToAll", 0),
		"Reduce":    both("Reduce", 1),
		"Broadcast": both("Broadcast", 0),
		"Send":      {send(message{1, count}), recv(message{0, count})},
	} {
		t.Run(name, func(t *testing.T) {
			job := newJob(t, 2, "GOCCL_TRANSPORT=shm")
			lender, sleeper := job[0], job[1]
			job.do(useAlloc)
			// After a first call, the sleeper has the lender's heap mapped.
			append(lender.start(steps[0]), sleeper.start(steps[1])...).succeed()

			late := sleeper.start(steps[1]).blocked()
			sleeper.stop()
			lending := lender.start(steps[0]).blocked()
			lender.do(cancel)
			lending.endWithin(0).fail(context.Canceled, 1)

			test(lender, func() {
				sleeper.resume()
				late.each(func(c *call) bool { return c.Error == "" || c.is(goccl.ErrAborted) }, "a right result or an abort")
				sleeper.do(leave)
			})
		})
	}
}

func TestBuffersComeBack(t *testing.T) {
	overLoans(t, func(lender *process, wakePeer func()) {
		lender.do(overwrite)
		wakePeer()
		lender.do(untouched, leave, untouched, freeAll)
	})
}
