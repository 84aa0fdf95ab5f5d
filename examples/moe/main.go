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
	"os"
	"slices"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/examples/internal/contest"
)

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
	if err := contest.CheckFlags(cfg.tokens, cfg.experts, cfg.rounds); err != nil {
		return err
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
	job := contest.Job{Outcome: "result", Rounds: cfg.rounds, Deal: func(int) func() bool {
		l.draw()
		return func() bool { return slices.Equal(l.output, l.serial()) }
	}}
	way := func(name string, e exchange) contest.Way {
		return contest.Way{Name: name, Do: func(ctx context.Context) error { return l.forward(ctx, e) }}
	}
	return job.Run(ctx, comm, out, way("collective", newCollective(comm).exchange), way("one-sided", oneSided.exchange))
}
