package proctest

import (
	"context"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/goccl/goccl"
)

func TestWaitingRanksUseNoProcessor(t *testing.T) {
	t.Parallel()
	overTransports(t, func(t *testing.T, transport string) {
		job := newJob(t, 4, transport)
		job.do(everyCollective(small))
		waiting := slices.Concat( // and rank 0 is between calls
			job[1].start(allReduce(small)),
			job[2].start(recv(message{0, small})),
			job[3].start(recv(message{goccl.AnySource, small})),
		)
		time.Sleep(10 * time.Millisecond)
		staysIdle(t, job, waiting)
	})
}

// A window may catch the start of a wait that a loaded machine has put off, so
// one quiet window of several is enough.
func staysIdle(t *testing.T, job ranks, waiting calls) {
	t.Helper()
	const window, windows = 500 * time.Millisecond, 8
	var least []time.Duration
	for range windows {
		used := cpuTimes(job, func() { waiting.goOnFor(window) })
		for rank := range least {
			used[rank] = min(used[rank], least[rank])
		}
		if least = used; slices.Max(least) < window/100 {
			return
		}
	}
	t.Errorf("in %v the ranks used at least %v, want under 1%%", window, least)
}

func cpuTimes(job ranks, during func()) []time.Duration {
	used := make([]time.Duration, len(job))
	for rank, p := range job {
		used[rank] = p.cpuTime()
	}
	during()
	for rank, p := range job {
		used[rank] = p.cpuTime() - used[rank]
	}
	return used
}

var offspring []*goccl.Comm

// split makes and uses communicators that have all the ranks, and keeps them.
var split = action(func(ctx context.Context, times int) error {
	for range times {
		c, err := self.comm.Split(ctx, 0, -self.comm.Rank())
		if err != nil {
			return err
		}
		offspring = append(offspring, c)
		if err := tryAll(ctx, c, small); err != nil {
			return err
		}
	}
	return nil
})

var closeOffspring = plain(func(context.Context) error {
	for _, c := range offspring {
		if err := c.Close(); err != nil {
			return err
		}
	}
	return nil
})

func TestSplitSharesConnections(t *testing.T) {
	overTransports(t, func(t *testing.T, transport string) {
		job := newJob(t, 3, transport)
		job.do(everyCollective(small))
		count := func() int { return len(slices.DeleteFunc(job[1].descriptors(), isRegion)) }
		before := count()
		job.do(split(8))
		// A long wait may add a control connection to each peer.
		if after := count(); after > before+len(job)-1 {
			t.Errorf("%d descriptors became %d: %q", before, after, job[1].descriptors())
		}
	})
}

var noGoroutines = plain(func(context.Context) error { return goleak.Find(self.goroutines) })

func TestCloseLeavesNothing(t *testing.T) {
	for name, ending := range map[string]func(job ranks) (survivors ranks){
		"healthy": func(job ranks) ranks { return job },
		"aborted": func(job ranks) ranks {
			waiting := job[:2].start(allReduce(large / 16)).blocked()
			job[2].do(abort("enough"))
			waiting.fail(goccl.ErrAborted, 2)
			return job
		},
		"bereaved": func(job ranks) ranks {
			waiting := job[:2].start(allReduce(large / 16)).blocked()
			job[2].kill()
			waiting.fail(goccl.ErrPeerLost, 2)
			return job[:2]
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTransports(t, func(t *testing.T, transport string) {
				job := spawnJob(t, loopbackRoot(t), make([][]string, 3), transport)
				var before [][]string
				for _, p := range job {
					before = append(before, p.descriptors())
				}
				job.do(join, useAlloc, everyCollective(30_000), split(1))
				job.do(openStage(small), put(message{0, small}), closeStage, openStage(small), put(message{1, small}))
				receiving := job[0].start(recv(message{1, large / 16}))
				job[1].do(send(message{0, large / 16}))
				receiving.succeed()

				survivors := ending(job)
				survivors.do(leave, closeOffspring, freeAll, noGoroutines)
				for _, p := range survivors {
					if after := p.descriptors(); !slices.Equal(after, before[p.rank]) {
						t.Errorf("rank %d had descriptors %q, and now %q", p.rank, before[p.rank], after)
					}
					if left := p.regions(); len(left) > 0 {
						t.Errorf("rank %d still maps %q", p.rank, left)
					}
				}
			})
		})
	}
}
