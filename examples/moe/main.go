// Moe runs a mixture-of-experts layer whose experts are dealt out to the ranks:
//
//	goccl run -n 4 -- go run ./examples/moe [flags]
//
// It also runs alone, as a job of one. Each rank dispatches its tokens to the
// experts that they choose, some far more often than others, and combines the
// answers. The tokens travel in two ways: by collectives, in collective.go, and by
// puts and signals, in onesided.go. It checks every round of both against a serial
// result, and prints the best time of each.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"time"

	"github.com/goccl/goccl"
)

// maxSetting keeps the buffers' sizes far from overflow.
const maxSetting = 1 << 16

type config struct {
	tokens, experts, rounds int
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("moe: ")

	var cfg config
	flag.IntVar(&cfg.tokens, "tokens", 2048, "tokens on each rank")
	flag.IntVar(&cfg.experts, "experts", 16, "experts in the job")
	flag.IntVar(&cfg.rounds, "rounds", 20, "passes to time")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}

	if err := run(context.Background(), cfg); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cfg config) (err error) {
	for _, n := range []int{cfg.tokens, cfg.experts, cfg.rounds} {
		if n < 1 || n > maxSetting {
			return fmt.Errorf("a flag is %d; want 1 to %d for each", n, maxSetting)
		}
	}
	comm, err := goccl.Init(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, comm.Close()) }()
	return compare(ctx, comm, cfg, os.Stdout)
}

// compare checks and times both ways. Rank 0 writes the result to out.
func compare(ctx context.Context, comm *goccl.Comm, cfg config, out io.Writer) error {
	if comm.Rank() != 0 {
		out = io.Discard
	}
	oneSided, err := newOneSided(ctx, comm, cfg.tokens*choices)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "ranks %d, experts %d, tokens %d per rank\n", comm.Size(), cfg.experts, cfg.tokens)

	l := newLayer(cfg, comm.Rank(), comm.Size())
	for _, way := range []struct {
		name     string
		exchange exchange
	}{{"collective", newCollective(comm).exchange}, {"one-sided", oneSided.exchange}} {
		best := time.Duration(math.MaxInt64)
		for round := range cfg.rounds {
			l.draw()
			took, err := timed(ctx, comm, func(ctx context.Context) error { return l.forward(ctx, way.exchange) })
			if err != nil {
				return err
			}
			if !slices.Equal(l.output, l.serial()) {
				return fmt.Errorf("rank %d, round %d: the %s result differs from the serial one", comm.Rank(), round, way.name)
			}
			best = min(best, took)
		}
		fmt.Fprintf(out, "%-10s  %10v  matches the serial result\n", way.name, best.Round(time.Microsecond))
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
