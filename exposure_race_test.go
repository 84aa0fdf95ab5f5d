package goccl_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/goccl/goccl"
)

// hammer keeps goroutines making all kinds of calls on the next rank, and returns
// a function that waits for their first errors. Each writes to its buffer between
// calls, so the race detector sees a late use of it.
func (x stage) hammer(ctx context.Context) (wait func() []error) {
	peer, n := (x.Rank()+1)%x.Size(), x.w.Len(0)
	calls := []func(buf []uint32) error{
		func(buf []uint32) error { return x.w.PutNotify(ctx, peer, 0, buf, x.s.Adding(0, 1)) },
		func(buf []uint32) error { return x.w.Get(ctx, buf, peer, 0) },
		func(buf []uint32) error { return goccl.PutReduce(ctx, x.w, peer, 0, buf, goccl.Sum) },
		func(buf []uint32) error { return x.w.GetStrided(ctx, buf, peer, 0, []goccl.Dim{dim(200, 2, 3)}) },
		func([]uint32) error { return second(x.s.FetchAdd(ctx, peer, 0, 1)) },
		func([]uint32) error { return x.s.Consume(ctx, 0, 3) },
	}
	var running sync.WaitGroup
	errs := make([]error, len(calls))
	for i, call := range calls {
		running.Go(func() {
			for buf := make([]uint32, n); errs[i] == nil; clear(buf) {
				errs[i] = call(buf)
			}
		})
	}
	time.Sleep(rand.N(3 * time.Millisecond))
	return func() []error { running.Wait(); return errs }
}

func allAmong(errs []error, kinds ...error) error {
	for _, err := range errs {
		found := false
		for _, kind := range kinds {
			found = found || expect(err, kind) == nil
		}
		if !found {
			return errors.Join(errors.New("a call ended in the wrong way"), err)
		}
	}
	return nil
}

func TestWindowsCloseDuringCalls(t *testing.T) {
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
		err := c.ShrinkQueues(16, 0)
		for round := 0; round < 8 && err == nil; round++ {
			var x stage
			if x, err = newStage(ctx, c, 10_000, 1); err == nil {
				wait := x.hammer(ctx)
				err = errors.Join(x.w.Close(ctx), x.s.Close(ctx), allAmong(wait(), goccl.ErrClosed), stillWorks(ctx, c))
			}
		}
		return err
	})
}

func TestCommunicatorEndsDuringOneSidedCalls(t *testing.T) {
	for name, end := range map[string]func(c *goccl.Comm, cancel func()){
		"close":  func(c *goccl.Comm, _ func()) { c.Close() },
		"abort":  func(c *goccl.Comm, _ func()) { c.Abort(nil) },
		"cancel": func(_ *goccl.Comm, cancel func()) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			onEachTransport(t, 3, func(ctx context.Context, world *goccl.Comm) error {
				c, err := world.Split(ctx, 0, -world.Rank())
				if err != nil {
					return err
				}
				x, err := newStage(ctx, c, 10_000, 1)
				if err = errors.Join(err, world.Barrier(ctx)); err != nil {
					return err
				}
				calls, cancel := context.WithCancel(ctx)
				defer cancel()
				wait := x.hammer(calls)
				err = stillWorks(ctx, world)
				end(c, cancel)
				return errors.Join(err, allAmong(wait(), goccl.ErrClosed, goccl.ErrAborted, goccl.ErrPeerLost, context.Canceled), stillWorks(ctx, world))
			})
		})
	}
}

func TestEventOfNothingCoversEarlierOperations(t *testing.T) {
	onStage(t, 2, 1<<18, 0, func(ctx context.Context, x stage) error {
		peer := 1 - x.Rank()
		copy(x.w.Local(), noise(1<<18, x.Rank()))
		err := x.Barrier(ctx)
		for _, nothing := range []func() (goccl.Event, error){
			func() (goccl.Event, error) { return x.NewBatch(peer).Commit(ctx) },
			func() (goccl.Event, error) { return x.w.StartPutGather(ctx, peer, 0, blocks{nil}) },
			func() (goccl.Event, error) { return x.w.StartGetStrided(ctx, nil, peer, 0, []goccl.Dim{dim(0, 1, 1)}) },
		} {
			want, got := noise(1<<18, peer), make([]uint32, 1<<18)
			err = errors.Join(err, second(x.w.StartGet(ctx, got, peer, 0)))
			e, refusal := nothing()
			err = errors.Join(err, refusal, e.Wait(ctx), same("what was got", got, want))
		}
		return err
	})
}

func TestManyWindowsOneAfterAnother(t *testing.T) {
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
		for round := range uint32(300) {
			w, err := goccl.NewWindow[uint32](ctx, c, "brief", 1)
			if err == nil {
				err = errors.Join(w.PutValue(ctx, 1-c.Rank(), 0, round), c.Barrier(ctx), same("the window", w.Local(), []uint32{round}), w.Close(ctx))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
