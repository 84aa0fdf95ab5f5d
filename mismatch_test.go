package goccl_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	"github.com/goccl/goccl"
)

// A rank that only sends may learn of a mismatch in its next call.
func TestRanksThatDisagree(t *testing.T) {
	pick := func(c *goccl.Comm, first, second int) int { return []int{first, second}[c.Rank()] }
	for name, test := range map[string]struct {
		call    rankFunc
		phrases []string
	}{
		"count": {func(ctx context.Context, c *goccl.Comm) error {
			b := make([]float32, pick(c, 1000, 700))
			return goccl.AllReduce(ctx, c, b, b, goccl.Sum)
		}, []string{"AllReduce(1000 × float32, sum)", "AllReduce(700 × float32, sum)"}},
		"count and so algorithm": {func(ctx context.Context, c *goccl.Comm) error {
			b := make([]int8, pick(c, 0, 1<<22))
			return goccl.AllReduce(ctx, c, b, b, goccl.Sum)
		}, []string{"(0 × int8", "(4194304 × int8"}},
		"operation": {func(ctx context.Context, c *goccl.Comm) error {
			return goccl.AllReduce(ctx, c, []int32{0}, []int32{0}, goccl.Op(c.Rank()))
		}, []string{"sum", "prod"}},
		"type": {func(ctx context.Context, c *goccl.Comm) error {
			if c.Rank() == 0 {
				return goccl.Broadcast(ctx, c, []goccl.Float16{0}, 0)
			}
			return goccl.Broadcast(ctx, c, []goccl.BFloat16{0}, 0)
		}, []string{"× float16", "× bfloat16"}},
		"both send": {func(ctx context.Context, c *goccl.Comm) error {
			return goccl.Broadcast(ctx, c, []int{0}, c.Rank())
		}, []string{"root 0", "root 1"}},
		"both wait": {func(ctx context.Context, c *goccl.Comm) error {
			return goccl.Broadcast(ctx, c, []int{0}, 1-c.Rank())
		}, []string{"root 0", "root 1"}},
		"collective": {func(ctx context.Context, c *goccl.Comm) error {
			if c.Rank() == 0 {
				return second(c.Split(ctx, 0, 0))
			}
			return c.Barrier(ctx)
		}, []string{"Split", "Barrier"}},
		"refusal": {func(ctx context.Context, c *goccl.Comm) error {
			if err := goccl.AllReduce(ctx, c, make([]int, c.Rank()), []int{0}, goccl.Sum); c.Rank() == 1 {
				return err
			}
			return nil
		}, []string{"refused"}},
		"many refusals": {func(ctx context.Context, c *goccl.Comm) error {
			for range 100 * c.Rank() {
				_ = goccl.Broadcast(ctx, c, []int{0}, -1)
			}
			return goccl.Broadcast(ctx, c, []int{0}, 1-c.Rank())
		}, []string{"call 1, Broadcast", "call 1, a call that it refused"}},
		"counts per rank": {func(ctx context.Context, c *goccl.Comm) error {
			dst := blocks{noise(pick(c, 1, 2)), noise(pick(c, 2, 1))}
			return goccl.AllGatherV(ctx, c, dst, dst[c.Rank()])
		}, []string{"AllGatherV", "counts per rank"}},
		"count of a pair": {func(ctx context.Context, c *goccl.Comm) error {
			return goccl.AllToAllV(ctx, c, blocks{noise(pick(c, 5, 0)), noise(5)}, blocks{noise(5), noise(5)})
		}, []string{"AllToAllV(5 ×", "AllToAllV(0 ×"}},
		"count at the root": {func(ctx context.Context, c *goccl.Comm) error {
			return goccl.GatherV(ctx, c, blocks{noise(1), noise(1 << 20)}, noise(1), 0)
		}, []string{"GatherV(1048576 ×", "GatherV(1 ×"}},
		"type of unknown length": {func(ctx context.Context, c *goccl.Comm) error {
			if c.Rank() == 0 {
				return second(goccl.AllGatherNew(ctx, c, []int32{1}))
			}
			return second(goccl.AllGatherNew(ctx, c, []float32{1}))
		}, []string{"AllGatherNew", "element type"}},
		"short message": {exchange(make([]int32, 2), func(ctx context.Context, c *goccl.Comm) error {
			return goccl.Recv(ctx, c, make([]int32, 3), 0)
		}), []string{"a send of 2 × int32", "a receive of 3 × int32"}},
		"long message": {exchange(make([]int32, 1<<20), func(ctx context.Context, c *goccl.Comm) error {
			return second(goccl.RecvTag(ctx, c, make([]int32, 3), goccl.AnySource, goccl.AnyTag))
		}), []string{"a send of 1048576 × int32", "up to 3 × int32"}},
		"type of a message": {exchange(make([]int32, 2), func(ctx context.Context, c *goccl.Comm) error {
			_, _, err := goccl.RecvNew[float32](ctx, c, 0, 0)
			return err
		}), []string{"2 × int32", "any number × float32"}},
	} {
		t.Run(name, func(t *testing.T) {
			onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
				err := cmp.Or(test.call(ctx, c), c.Barrier(ctx))
				if wrong := expect(err, goccl.ErrMismatch, test.phrases...); wrong != nil {
					return wrong
				}
				opError, _ := errors.AsType[*goccl.OpError](err)
				return same("Ranks", opError.Ranks, []int{0, 1})
			})
		})
	}
}

func TestCloseFindsThatAllRanksOnlySent(t *testing.T) {
	onEachTransport(t, 2, func(ctx context.Context, world *goccl.Comm) error {
		c, err := world.Split(ctx, 0, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(c.Barrier(ctx), goccl.Broadcast(ctx, c, []int{0}, c.Rank()), world.Barrier(ctx)); err != nil {
			return err
		}
		return expect(c.Close(), goccl.ErrMismatch, "root 0", "root 1")
	})
}

// exchange has rank 0 send the message to rank 1.
func exchange(message []int32, receive rankFunc) rankFunc {
	return func(ctx context.Context, c *goccl.Comm) error {
		if c.Rank() == 0 {
			return goccl.Send(ctx, c, message, 1)
		}
		return receive(ctx, c)
	}
}
