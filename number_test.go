package goccl_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/topo"
)

// reduces checks that one value per rank gives the wanted one, in a call long
// enough for vector instructions.
func reduces[T goccl.Number](ctx context.Context, c *goccl.Comm, op goccl.Op, want T, values ...T) error {
	const n = 75
	buf, wanted := make([]T, n), make([]T, n)
	for i := range buf {
		buf[i], wanted[i] = values[c.Rank()], want
	}
	return errors.Join(goccl.AllReduce(ctx, c, buf, buf, op), same(op.String(), buf, wanted))
}

func integers[T ~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint](ctx context.Context, c *goccl.Comm) (err error) {
	for op, want := range []T{goccl.Sum: 12, goccl.Prod: 42, goccl.Min: 2, goccl.Max: 7, goccl.Avg: 4, goccl.And: 2, goccl.Or: 7, goccl.Xor: 6} {
		err = errors.Join(err, reduces(ctx, c, goccl.Op(op), want, 7, 2, 3))
	}
	return err
}

func floats[T goccl.Number](ctx context.Context, c *goccl.Comm, of func(float32) T) (err error) {
	for op, want := range []float32{goccl.Sum: 4.5, goccl.Prod: -6, goccl.Min: -1, goccl.Max: 4, goccl.Avg: 1.5} {
		err = errors.Join(err, reduces(ctx, c, goccl.Op(op), of(want), of(1.5), of(-1), of(4)))
	}
	return err
}

func TestEveryTypeAndOperation(t *testing.T) {
	type celsius float64
	onEachTransport(t, 3, func(ctx context.Context, c *goccl.Comm) error {
		return errors.Join(
			integers[int8](ctx, c), integers[int16](ctx, c), integers[int32](ctx, c), integers[int64](ctx, c), integers[int](ctx, c),
			integers[uint8](ctx, c), integers[uint16](ctx, c), integers[uint32](ctx, c), integers[uint64](ctx, c), integers[uint](ctx, c),
			floats(ctx, c, goccl.NewFloat16), floats(ctx, c, goccl.NewBFloat16),
			floats(ctx, c, func(f float32) float32 { return f }), floats(ctx, c, func(f float32) celsius { return celsius(f) }),
			reduces[complex64](ctx, c, goccl.Prod, -2+2i, 1i, 1+1i, 2), reduces[complex128](ctx, c, goccl.Avg, 1+2i, 3i, 1+3i, 2),
			reduces[int8](ctx, c, goccl.Sum, -128, 127, 1, 0), reduces[int32](ctx, c, goccl.Avg, -2, -8, 0, 0),
		)
	})
}

func TestBFloat16AccumulatesInFloat32(t *testing.T) {
	onEachTransport(t, 5, func(ctx context.Context, c *goccl.Comm) error {
		one := goccl.NewBFloat16(1)
		return reduces(ctx, c, goccl.Sum, goccl.NewBFloat16(260), goccl.NewBFloat16(256), one, one, one, one)
	})
}

func TestFewerElementsThanRanks(t *testing.T) {
	onEachTransport(t, 8, func(ctx context.Context, c *goccl.Comm) (err error) {
		for _, length := range []int{0, 3} {
			t := trial{ranks: 8, Form: "AllReduce", Length: length}
			err = errors.Join(err, t.run(ctx, c)())
		}
		return err
	}, goccl.WithAlgorithm("direct2"))
}

// The values differ enough in size for every order to round differently.
func TestReproducibleSumsFoldInRankOrder(t *testing.T) {
	const ranks = 6
	values := func(n, rank int) []float32 {
		list := make([]float32, n)
		for i, bits := range noise(n, rank) {
			list[i] = float32(math.Ldexp(float64(int32(bits)), -int(bits%16)))
		}
		return list
	}
	for _, hosts := range [][]int{{0, 0, 0, 0, 0, 0}, {0, 0, 0, 1, 1, 2}, {0, 1, 2, 0, 1, 2}, {0, 1, 2, 3, 4, 5}} {
		onEachTransport(t, ranks, func(ctx context.Context, c *goccl.Comm) (err error) {
			c.Pretend(topo.Hosts(hosts))
			for _, block := range []int{1, 300, 50_000} {
				want, src, dst := values(ranks*block, 0), values(ranks*block, c.Rank()), make([]float32, ranks*block)
				for rank := 1; rank < ranks; rank++ {
					for i, v := range values(len(want), rank) {
						want[i] += v
					}
				}
				err = errors.Join(err,
					goccl.AllReduce(ctx, c, dst, src, goccl.Sum), same("AllReduce", dst, want),
					goccl.ReduceScatter(ctx, c, dst[:block], src, goccl.Sum), same("ReduceScatter", dst[:block], want[c.Rank()*block:][:block]))
			}
			return err
		}, goccl.WithReproducible(true))
	}
}

func TestReproducibleModeRefusesAnotherOrder(t *testing.T) {
	onEachTransport(t, 3, func(ctx context.Context, c *goccl.Comm) error {
		return expect(stillWorks(ctx, c), goccl.ErrInvalid, "ring", "rank order")
	}, goccl.WithReproducible(true), goccl.WithAlgorithm("allreduce=ring"))
}
