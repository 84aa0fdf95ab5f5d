package proctest

// This file has the steps of one-sided operations.

import (
	"context"
	"errors"
	"testing"

	"github.com/goccl/goccl"
)

// stage is the rank's window and signal.
var stage struct {
	window  *goccl.Window[int32]
	signals *goccl.Signals
}

var openStage = action(func(ctx context.Context, count int) (err error) {
	if stage.window, err = goccl.NewWindow[int32](ctx, self.comm, "data", count); err == nil {
		stage.signals, err = goccl.NewSignals(ctx, self.comm, "flags", 1)
	}
	return err
})

func newStagedJob(t *testing.T, n, count int, settings ...string) ranks {
	t.Helper()
	job := newJob(t, n, settings...)
	job.do(openStage(count))
	return job
}

var awaitSignal = action(func(ctx context.Context, want int64) error {
	return stage.signals.Wait(ctx, 0, goccl.EQ, want)
})

// put writes the rank's input to the peer, and adds one to its signal.
var put = action(func(ctx context.Context, m message) error {
	return stage.window.PutNotify(ctx, m.Peer, 0, input(self.comm.Rank(), m.Count), stage.signals.Adding(0, 1))
})

// putReduce is put that adds.
var putReduce = action(func(ctx context.Context, m message) error {
	return goccl.PutReduce(ctx, stage.window, m.Peer, 0, input(self.comm.Rank(), m.Count), goccl.Sum, stage.signals.Adding(0, 1))
})

// getBack expects the rank's own input at the peer.
var getBack = action(func(ctx context.Context, m message) error {
	dst := buffer(m.Count)
	if err := stage.window.Get(ctx, dst, m.Peer, 0); err != nil {
		return err
	}
	return verify(dst, func(i int) int32 { return value(self.comm.Rank(), i) })
})

// flood starts puts until one fails, and waits for none.
var flood = action(func(ctx context.Context, peer int) (err error) {
	for err == nil {
		_, err = stage.window.StartPutValue(ctx, peer, 0, 1)
	}
	return err
})

var fetchAdd = action(func(ctx context.Context, peer int) error {
	_, err := stage.signals.FetchAdd(ctx, peer, 0, 1)
	return err
})

// holdsSumOf checks the window against the sum of these ranks' inputs.
var holdsSumOf = action(func(_ context.Context, ranks []int) error {
	return verify(stage.window.Local(), func(i int) (sum int32) {
		for _, rank := range ranks {
			sum += value(rank, i)
		}
		return sum
	})
})

var closeStage = plain(func(ctx context.Context) error {
	return errors.Join(stage.window.Close(ctx), stage.signals.Close(ctx))
})
