// Package contest is what the examples share that do one job in several ways: it
// checks and times each.
package contest

import (
	"context"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/goccl/goccl"
)

// MaxSetting keeps the sizes of an example's buffers far from overflow.
const MaxSetting = 1 << 16

// CheckFlags returns an error unless every value is from 1 to MaxSetting.
func CheckFlags(values ...int) error {
	for _, n := range values {
		if n < 1 || n > MaxSetting {
			return fmt.Errorf("a flag is %d; want 1 to %d for each", n, MaxSetting)
		}
	}
	return nil
}

// A Way does the job.
type Way struct {
	Name string
	Do   func(context.Context) error
}

// A Job is done once a round in each way.
type Job struct {
	Outcome string // what to call its outcome
	Rounds  int
	// Deal sets up a round, and returns the check of its outcome against a serial one.
	Deal func(round int) (right func() bool)
}

// Run checks every round of each way, and writes its best time to out.
func (j Job) Run(ctx context.Context, comm *goccl.Comm, out io.Writer, ways ...Way) error {
	for _, way := range ways {
		best := time.Duration(math.MaxInt64)
		for round := range j.Rounds {
			right := j.Deal(round)
			took, err := timed(ctx, comm, way.Do)
			if err != nil {
				return err
			}
			if !right() {
				return fmt.Errorf("rank %d, round %d: the %s %s differs from the serial one", comm.Rank(), round, way.Name, j.Outcome)
			}
			best = min(best, took)
		}
		fmt.Fprintf(out, "%-10s  %10v  matches the serial result\n", way.Name, best.Round(time.Microsecond))
	}
	return nil
}

// timed starts fn on all ranks together, and returns the slowest one's time.
func timed(ctx context.Context, comm *goccl.Comm, fn func(context.Context) error) (time.Duration, error) {
	if err := comm.Barrier(ctx); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := fn(ctx); err != nil {
		return 0, err
	}
	took := []time.Duration{time.Since(start)}
	err := goccl.AllReduce(ctx, comm, took, took, goccl.Max)
	return took[0], err
}
