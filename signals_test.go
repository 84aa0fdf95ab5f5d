package goccl_test

import (
	"context"
	"errors"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/goccl/goccl"
)

func TestComparisons(t *testing.T) {
	onStage(t, 1, 0, 1, func(ctx context.Context, x stage) error {
		err := x.s.Set(ctx, 0, 0, -5)
		for cmp, want := range map[goccl.Cmp][]bool{
			goccl.EQ: {false, true, false}, goccl.NE: {true, false, true}, goccl.GT: {true, false, false},
			goccl.GE: {true, true, false}, goccl.LT: {false, false, true}, goccl.LE: {false, true, true},
		} {
			var got []bool
			for _, value := range []int64{math.MinInt64, -5, math.MaxInt64} {
				holds, testErr := x.s.Test(0, cmp, value)
				got, err = append(got, holds), errors.Join(err, testErr)
			}
			err = errors.Join(err, same(cmp.String(), got, want))
		}
		return err
	})
}

func TestAtomicsReturnTheOldValue(t *testing.T) {
	onStage(t, 2, 0, 2, func(ctx context.Context, x stage) error {
		peer := 1 - x.Rank()
		err := errors.Join(x.s.Set(ctx, peer, 1, 10), x.s.Add(ctx, peer, 1, -3))
		added, err1 := x.s.FetchAdd(ctx, peer, 1, 5)
		missed, err2 := x.s.CompareAndSwap(ctx, peer, 1, 11, 0)
		swapped, err3 := x.s.CompareAndSwap(ctx, peer, 1, 12, math.MinInt64)
		err = errors.Join(err, err1, err2, err3, x.Barrier(ctx))
		last, err4 := x.s.Load(1)
		return errors.Join(err, err4, same("the values", []int64{added, missed, swapped, last}, []int64{7, 12, 12, math.MinInt64}))
	})
}

// The pauses are long enough for the waiter to fall asleep.
func TestWaitsOnRanges(t *testing.T) {
	onStage(t, 2, 0, 6, func(ctx context.Context, x stage) (err error) {
		if x.Rank() == 1 {
			err = x.s.Wait(ctx, 0, goccl.NE, 0)
			for _, index := range []int{0, 4, 5, 2, 3} {
				time.Sleep(10 * time.Millisecond)
				if err = errors.Join(err, x.s.Set(ctx, 0, index, 1)); index == 4 {
					err = errors.Join(err, x.s.Wait(ctx, 0, goccl.GE, 2))
				}
			}
			return err
		}
		none, err1 := x.s.TestAny(0, 6, goccl.NE, 0)
		err = x.s.Add(ctx, 1, 0, 1)
		first, err2 := x.s.WaitAny(ctx, 2, 6, goccl.GT, 0)
		err = errors.Join(err, err1, err2, x.s.Add(ctx, 1, 0, 1), x.s.WaitAll(ctx, 2, 6, goccl.EQ, 1))
		unset, err3 := x.s.TestAny(0, 6, goccl.LT, 1)
		return errors.Join(err, err3, same("the indices", []int{none, first, unset}, []int{-1, 4, 1}))
	})
}

func TestConsumersLoseNoAdd(t *testing.T) {
	const consumers, each = 4, 200
	onStage(t, 3, 0, 1, func(ctx context.Context, x stage) (err error) {
		if x.Rank() > 0 {
			for range consumers*each + 1 {
				err = errors.Join(err, second(x.s.StartAdd(ctx, 0, 0, 1)))
			}
			return errors.Join(err, x.Drain(ctx, 0), x.Barrier(ctx))
		}
		errs := make([]error, consumers)
		var group sync.WaitGroup
		for g := range consumers {
			group.Go(func() {
				for range each {
					errs[g] = errors.Join(errs[g], x.s.Consume(ctx, 0, 2))
				}
			})
		}
		group.Wait()
		err = errors.Join(errors.Join(errs...), x.Barrier(ctx))
		left, loadErr := x.s.Load(0)
		return errors.Join(err, loadErr, same("what is left", []int64{left}, []int64{2}))
	})
}

func TestCancelledSignalWaitDoesNoHarm(t *testing.T) {
	onStage(t, 2, 0, 1, func(ctx context.Context, x stage) error {
		short, stop := context.WithTimeout(ctx, 10*time.Millisecond)
		defer stop()
		return errors.Join(expect(x.s.Wait(short, 0, goccl.NE, 0), context.DeadlineExceeded),
			expect(x.s.Add(short, 0, 0, 1), context.DeadlineExceeded, "not started"), stillWorks(ctx, x.Comm))
	})
}

func TestWaitsEndWithTheirSignals(t *testing.T) {
	for name, test := range map[string]struct {
		end  func(context.Context, stage) error
		want error
	}{
		"closed signals":      {func(ctx context.Context, x stage) error { return x.s.Close(ctx) }, goccl.ErrClosed},
		"closed communicator": {func(_ context.Context, x stage) error { return x.Close() }, goccl.ErrClosed},
		"abort": {func(_ context.Context, x stage) error {
			if x.Rank() == 0 {
				x.Abort(nil)
			}
			return nil
		}, goccl.ErrAborted},
	} {
		t.Run(name, func(t *testing.T) {
			onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
				x, err := newStage(ctx, c, 0, 2)
				if err != nil {
					return err
				}
				result := make(chan error)
				go func() { result <- x.s.Wait(ctx, 0, goccl.NE, 0) }()
				if c.Rank() == 0 { // no rank is still making the signals
					err = goccl.Recv[int](ctx, c, nil, 1)
				} else {
					err = goccl.Send[int](ctx, c, nil, 0)
				}
				time.Sleep(10 * time.Millisecond)
				return errors.Join(err, test.end(ctx, x), expect(<-result, test.want))
			})
		})
	}
}

// The target leaves as soon as it sees the signal, and the origin waits only later.
func TestRanksMayLeaveRightAfterANotify(t *testing.T) {
	onEachTransport(t, 3, func(ctx context.Context, c *goccl.Comm) error {
		x, err := newStage(ctx, c, 2, 1)
		switch {
		case err != nil:
			return err
		case c.Rank() == 0:
			return errors.Join(x.s.Wait(ctx, 0, goccl.EQ, 2), same("the window", x.w.Local(), []uint32{1, 2}))
		}
		e, err := x.w.StartPutValue(ctx, 0, c.Rank()-1, uint32(c.Rank()), x.s.Adding(0, 1))
		if c.Rank() == 1 {
			return err
		}
		time.Sleep(200 * time.Millisecond)
		err = errors.Join(err, e.Wait(ctx))
		if late := x.w.Put(ctx, 0, 0, []uint32{1}); c.Transport(0) == "tcp" {
			err = errors.Join(err, expect(late, goccl.ErrPeerLost, "rank 0"))
		}
		return err
	})
}
