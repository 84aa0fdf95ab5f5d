// Matmul multiplies a matrix A, whose rows are dealt out to the ranks, by a matrix
// B that each rank has for itself, as a tensor-parallel layer does:
//
//	goccl run -n 4 -- go run ./examples/matmul [flags]
//
// It also runs alone, as a job of one. It does the job in two ways, which are in
// product.go: an AllGather followed by one product, and tile by tile, multiplying
// the rows that have arrived while the others travel. It checks every round of
// both against a serial product, and prints the best time of each.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/examples/internal/contest"
)

type config struct {
	rows, inner, cols int // a rank's share of A is rows×inner, and its B is inner×cols
	tileRows, rounds  int
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("matmul: ")

	var cfg config
	flag.IntVar(&cfg.rows, "rows", 1024, "rows of A on each rank")
	flag.IntVar(&cfg.inner, "inner", 512, "columns of A, and rows of B")
	flag.IntVar(&cfg.cols, "cols", 32, "columns of each rank's B")
	flag.IntVar(&cfg.tileRows, "tile", 64, "rows in a tile")
	flag.IntVar(&cfg.rounds, "rounds", 10, "products to time")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}

	if err := run(context.Background(), cfg); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cfg config) (err error) {
	if err := contest.CheckFlags(cfg.rows, cfg.inner, cfg.cols, cfg.tileRows, cfg.rounds); err != nil {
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
	p, err := newProduct(ctx, comm, cfg)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "ranks %d, A %dx%d, B %dx%d\n", comm.Size(), comm.Size()*cfg.rows, cfg.inner, cfg.inner, cfg.cols)

	job := contest.Job{Outcome: "product", Rounds: cfg.rounds, Deal: func(round int) func() bool {
		want := p.deal(round)
		return func() bool { return mat.Equal(p.c, want) }
	}}
	return job.Run(ctx, comm, out, contest.Way{Name: "collective", Do: p.gatherFirst}, contest.Way{Name: "tiled", Do: p.tileByTile})
}
