package goccl_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/goccl/goccl"
)

// The root is still waiting for the ranks before it when the last has left.
func TestRankThatOnlySendsMayLeaveEarly(t *testing.T) {
	onEachTransport(t, 5, func(ctx context.Context, c *goccl.Comm) (err error) {
		if c.Rank() != 4 {
			time.Sleep(time.Duration(20+10*c.Rank()) * time.Millisecond)
		}
		for i := range 6 {
			t := trial{ranks: c.Size(), Form: "Reduce", Length: 1 + 100*i}
			err = errors.Join(err, t.run(ctx, c)())
		}
		return err
	}, goccl.WithAlgorithm("direct"))
}

func TestCollectiveNamesTheRankThatLeft(t *testing.T) {
	onEachTransport(t, 3, func(ctx context.Context, c *goccl.Comm) error {
		if c.Rank() == 1 {
			return nil
		}
		return expect(c.Barrier(ctx), goccl.ErrPeerLost, "rank 1")
	})
}
