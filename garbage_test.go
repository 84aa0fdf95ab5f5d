//go:build linux && !race

package goccl_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/goccl/goccl"
)

const batches, runs = 50, 2

// fewestAllocations passes over the batches in which a rank lost its core for
// long enough that the other went to sleep.
func fewestAllocations(calls func()) float64 {
	fewest := math.Inf(1)
	for range batches {
		fewest = min(fewest, testing.AllocsPerRun(runs, calls))
	}
	return fewest
}

// Both ranks' allocations are counted, by rank 0.
func TestSteadyCallsAllocateNothing(t *testing.T) {
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) (err error) {
		for _, n := range []int{2, 2000, 200_000} {
			for _, shared := range []bool{false, true} {
				memory := pantry{comm: c, shared: shared}
				dst, src, me := memory.copyOf(noise(n)), memory.copyOf(noise(n)), c.Rank()
				dsts, srcs := blocks{dst[:n/2], dst[n/2:]}, blocks{src[:n/2], src[n/2:]}
				calls := func() {
					err = errors.Join(err, c.Barrier(ctx),
						goccl.AllReduce(ctx, c, dst, src, goccl.Sum), goccl.ReduceScatter(ctx, c, dsts[0], src, goccl.Max),
						goccl.AllGather(ctx, c, dst, srcs[0]), goccl.AllToAllV(ctx, c, dsts, srcs), goccl.Broadcast(ctx, c, dst, 1))
					if me == 0 {
						err = errors.Join(err, goccl.Send(ctx, c, src, 1))
					} else {
						err = errors.Join(err, goccl.Recv(ctx, c, dst, 0))
					}
				}
				allocations := 0.0
				if me == 1 {
					for range batches * (runs + 1) {
						calls()
					}
				} else {
					allocations = fewestAllocations(calls)
				}
				if allocations > 0 {
					err = errors.Join(err, fmt.Errorf("%d elements, shared %t: %v allocations", n, shared, allocations))
				}
				err = errors.Join(err, memory.free())
			}
		}
		return err
	})
}

func TestOneSidedCallsAllocateNothing(t *testing.T) {
	measured := make(chan bool)
	onStage(t, 2, 100_000, 1, func(ctx context.Context, x stage) (err error) {
		if x.Rank() == 1 {
			<-measured
			return nil
		}
		defer func() { measured <- true }()
		short, long, b := noise(2), noise(100_000), x.NewBatch(1)
		segments, dims := blocks{short, long[:50]}, []goccl.Dim{dim(2, 1, 1), dim(40, 2, 3)}
		allocations := fewestAllocations(func() {
			err = errors.Join(err, x.w.Put(ctx, 1, 0, long), x.w.Get(ctx, long, 1, 0), x.w.PutValue(ctx, 1, 0, 1, x.s.Setting(0, 1)),
				x.w.PutNotify(ctx, 1, 0, short, x.s.Adding(0, 1)), x.w.PutGather(ctx, 1, 0, segments), x.w.GetStrided(ctx, long, 1, 0, dims),
				goccl.PutReduce(ctx, x.w, 1, 0, short, goccl.Sum), goccl.GetReduce(ctx, x.w, short, 1, 0, goccl.Max),
				second(x.s.FetchAdd(ctx, 1, 0, 1)), x.s.Add(ctx, 0, 0, 1), x.s.Consume(ctx, 0, 1), x.s.Wait(ctx, 0, goccl.EQ, 0),
				x.w.BatchPut(b, 0, short), second(b.Commit(ctx)), x.DrainAll(ctx))
		})
		return errors.Join(err, same("the allocations", []float64{allocations}, []float64{0}))
	})
}
