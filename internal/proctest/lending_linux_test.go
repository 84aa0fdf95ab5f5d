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

// Rank 1 is stopped inside its call, so the first thing it finds on waking is
// rank 0's loan. It must neither write there, nor pass off what is there now as
// a result.
func TestBuffersComeBack(t *testing.T) {
	const count = 1 << 20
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
			t.Parallel()
			job := newJob(t, 2, "GOCCL_TRANSPORT=shm")
			lender, sleeper := job[0], job[1]
			job.do(useAlloc)
			append(lender.start(steps[0]), sleeper.start(steps[1])...).succeed() // they map each other's memory
			job.do(freeAll)

			late := sleeper.start(steps[1]).blocked()
			sleeper.stop()
			lending := lender.start(steps[0]).blocked()
			lender.do(cancel)
			lending.endWithin(0).fail(context.Canceled, 1)
			lender.do(overwrite)

			sleeper.resume()
			late.each(func(c *call) bool { return c.Error == "" || c.is(goccl.ErrAborted) }, "a right result or an abort")
			sleeper.do(leave)
			lender.do(untouched, leave, untouched, freeAll)
		})
	}
}
