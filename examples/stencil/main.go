// Stencil lets heat spread through a box whose walls are held at zero, with a
// 7-point stencil on a 3-D grid of ranks:
//
//	goccl run -n 4 -- go run ./examples/stencil [flags]
//
// It also runs alone, as a job of one. Each rank owns a block of the cells, and
// at each step swaps the block's faces with its neighbours; block.go shows how.
// Every cell gets the same bits whatever the number of ranks.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/goccl/goccl"
)

// maxCells keeps the count of cells, halos included, far from overflow.
const maxCells = 1 << 16

type config struct {
	cells vec
	steps int
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("stencil: ")

	var cfg config
	for axis, name := range []string{"x", "y", "z"} {
		flag.IntVar(&cfg.cells[axis], name, 64, "cells along the "+name+" axis")
	}
	flag.IntVar(&cfg.steps, "steps", 200, "time steps")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}

	if err := run(context.Background(), cfg); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cfg config) (err error) {
	if err := cfg.validate(); err != nil {
		return err
	}
	comm, err := goccl.Init(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, comm.Close()) }()
	_, err = simulate(ctx, comm, cfg, os.Stdout)
	return err
}

func (cfg config) validate() error {
	for _, n := range cfg.cells {
		if n < 1 || n > maxCells {
			return fmt.Errorf("the box has %v cells; want 1 to %d along each axis", cfg.cells, maxCells)
		}
	}
	if cfg.steps < 1 {
		return fmt.Errorf("-steps is %d; want at least 1", cfg.steps)
	}
	return nil
}

// simulate returns this rank's block after all the steps. Rank 0 writes the
// progress to out.
func simulate(ctx context.Context, comm *goccl.Comm, cfg config, out io.Writer) (*block, error) {
	if comm.Rank() != 0 {
		out = io.Discard
	}
	g := newGrid(cfg.cells, comm.Size())
	fmt.Fprintf(out, "cells %v, ranks %v\n", g.cells, g.ranks)

	b := newBlock(g, comm.Rank(), func(p vec) float64 { return firstHeat(cfg.cells, p) })
	for step := 1; step <= cfg.steps; step++ {
		if err := b.step(ctx, comm); err != nil {
			return nil, err
		}
		if step == cfg.steps || step%max(1, cfg.steps/10) == 0 {
			heat := []float64{b.heat()}
			if err := goccl.AllReduce(ctx, comm, heat, heat, goccl.Sum); err != nil {
				return nil, err
			}
			fmt.Fprintf(out, "step %4d  heat %.6g\n", step, heat[0])
		}
	}
	return b, nil
}

// firstHeat rises from one corner of the box to 1 in the opposite one.
func firstHeat(cells, p vec) float64 {
	return float64(vec{p[0] + 1, p[1] + 1, p[2] + 1}.volume()) / float64(cells.volume())
}
