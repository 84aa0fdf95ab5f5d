package goccl_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/topo"
)

// hasMembers checks a communicator's ranks by their numbers in the job.
func hasMembers(ctx context.Context, c, world *goccl.Comm, want ...int) error {
	got := make([]int, c.Size())
	return errors.Join(goccl.AllGather(ctx, c, got, []int{world.Rank()}), same("the members", got, want))
}

func TestSplitOrdersByKeyAndNests(t *testing.T) {
	onEachTransport(t, 7, func(ctx context.Context, world *goccl.Comm) error {
		me := world.Rank()
		half, err := world.Split(ctx, []int{9, 4, 9, -1, 9, 4, 9}[me], []int{5, 0, -3, 0, 5, 0, 1}[me])
		if me == 3 && half != nil {
			return errors.New("a negative color gave a communicator")
		}
		if err != nil || half == nil {
			return errors.Join(err, stillWorks(ctx, world))
		}
		quarter, err := half.Split(ctx, half.Rank()/2, 0)
		if err != nil {
			return err
		}
		return errors.Join(
			hasMembers(ctx, half, world, [][]int{{2, 6, 0, 4}, {1, 5}}[me%2]...),
			stillWorks(ctx, world), world.Close(), half.Close(),
			hasMembers(ctx, quarter, world, [][]int{{0, 4}, {1, 5}, {2, 6}}[me%4]...))
	})
}

func TestSplitLayer(t *testing.T) {
	onEachTransport(t, 5, func(ctx context.Context, world *goccl.Comm) error {
		world.Pretend(topo.Hosts([]int{0, 1, 0, 1, 0}))
		host, err := world.SplitLayer(ctx, " Host")
		return errors.Join(err, hasMembers(ctx, host, world, [][]int{{0, 2, 4}, {1, 3}}[world.Rank()%2]...))
	})
}

func TestCommunicatorsRunSideBySide(t *testing.T) {
	const comms, rounds = 4, 30
	onEachTransport(t, 3, func(ctx context.Context, world *goccl.Comm) error {
		errs := make([]error, comms)
		var group sync.WaitGroup
		defer group.Wait()
		for i := range comms {
			c, err := world.Split(ctx, 0, -i*world.Rank())
			if err != nil {
				return err
			}
			group.Go(func() {
				for round := 0; round < rounds && errs[i] == nil; round++ {
					t := trial{ranks: c.Size(), Form: "AllReduce", Length: i * round * 1000, Seed: i}
					errs[i] = t.run(ctx, c)()
				}
			})
		}
		group.Wait()
		return errors.Join(errs...)
	})
}

func TestOneCommunicatorFailsAlone(t *testing.T) {
	onEachTransport(t, 3, func(ctx context.Context, world *goccl.Comm) error {
		c, err := world.Split(ctx, 0, 0)
		if err != nil {
			return err
		}
		if c.Rank() == 2 {
			c.Abort(errors.New("enough"))
		}
		big := make([]byte, 4<<20)
		return errors.Join(expect(goccl.AllReduce(ctx, c, big, big, goccl.Or), goccl.ErrAborted, "enough"), stillWorks(ctx, world))
	})
}

func TestLocalEndsEveryCommunicatorOnAnError(t *testing.T) {
	failure := errors.New("rank 0 gives up")
	var seen error
	err := local(2, func(ctx context.Context, world *goccl.Comm) error {
		c, err := world.Split(ctx, 0, 0)
		if err != nil {
			return err
		}
		if err = c.Barrier(ctx); c.Rank() == 0 {
			return errors.Join(err, failure)
		}
		seen = c.Barrier(context.Background())
		return fmt.Errorf("later: %w", seen)
	})
	if !errors.Is(err, failure) {
		t.Errorf("Local returned %v", err)
	}
	if err := expect(seen, goccl.ErrAborted, "gives up"); err != nil {
		t.Error(err)
	}
}
