package proctest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/internal/plan"
)

// scattered puts three, two and one ranks on three hosts, none beside its next.
var scattered = []int{0, 1, 0, 2, 1, 0}

func scatteredJob(t *testing.T, settings ...string) ranks {
	t.Helper()
	return newCluster(t, ipv4, ipv4, ipv4).newJob(t, address4(0), scattered, settings...)
}

func TestEveryAlgorithmAcrossHosts(t *testing.T) {
	hosts := newCluster(t, ipv4, ipv4, ipv4)
	for algorithm := range plan.NumAlgorithms {
		t.Run(algorithm.String(), func(t *testing.T) {
			job := hosts.newJob(t, address4(0), scattered, fmt.Sprint("GOCCL_ALGO=", algorithm))
			job.do(everyCollective(0), everyCollective(1), everyCollective(1001))
			job.except(1, 5).do(useAlloc) // each rank decides for itself
			job.do(everyCollective(40_003), leave)
		})
	}
}

func TestLongArraysAcrossHosts(t *testing.T) {
	job := scatteredJob(t)
	job.do(allReduce(1<<20+1), useAlloc, allReduce(1<<20+1), leave)
}

// splitByHost checks the communicator of the rank's host against the layout.
var splitByHost = action(func(ctx context.Context, layout []int) error {
	var want []int
	for rank, host := range layout {
		if host == layout[self.comm.Rank()] {
			want = append(want, rank)
		}
	}
	c, err := self.comm.SplitLayer(ctx, "host")
	if err != nil {
		return err
	}
	got := make([]int, c.Size())
	if err = goccl.AllGather(ctx, c, got, []int{self.comm.Rank()}); err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("the host has ranks %v, want %v", got, want)
	}
	return errors.Join(err, tryAll(ctx, c, small), c.Close())
})

func TestSplitByHost(t *testing.T) {
	scatteredJob(t).do(splitByHost(scattered), everyCollective(small), leave)
}

func TestReproducibleAcrossLayouts(t *testing.T) {
	const setting = "GOCCL_REPRODUCIBLE=1"
	apart, together := scatteredJob(t, setting), newJob(t, len(scattered), setting)
	for _, count := range digestCounts {
		if got, want := apart.start(sumDigest(count)).answer(), together.start(sumDigest(count)).answer(); got != want {
			t.Errorf("%d elements: three hosts gave %s, and one %s", count, got, want)
		}
	}
}

func TestKilledOnAnotherHost(t *testing.T) {
	job := scatteredJob(t)
	job.do(allReduce(small))
	waiting := job.except(3).start(allReduce(small)).blocked()
	job[3].kill()
	waiting.endWithin(time.Second).fail(goccl.ErrPeerLost, 3)
}
