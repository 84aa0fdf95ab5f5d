package main

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/tile"
)

// A product is one rank's C = A·B. The array of the layout is A, a view is one
// rank's share of it, and a tile is some whole rows.
type product struct {
	config
	comm   *goccl.Comm
	layout tile.Layout
	board  *tile.Board
	a      *goccl.Window[float64] // only this rank's share is there at the start
	b, c   *mat.Dense
}

func newProduct(ctx context.Context, comm *goccl.Comm, cfg config) (p *product, err error) {
	allRows := comm.Size() * cfg.rows
	p = &product{
		config: cfg,
		comm:   comm,
		b:      random(cfg.inner, cfg.cols, -1-comm.Rank()),
		c:      mat.NewDense(allRows, cfg.cols, nil),
	}
	p.layout, err = tile.NewLayout([]int{cfg.inner, allRows}, []int{cfg.inner, cfg.rows}, []int{cfg.inner, min(cfg.tileRows, cfg.rows)})
	if err != nil {
		return nil, err
	}
	if p.board, err = tile.NewBoard(ctx, comm, "arrivals", p.layout); err != nil {
		return nil, err
	}
	if p.a, err = goccl.NewWindow[float64](ctx, comm, "A", p.layout.Len()); err != nil {
		return nil, err
	}
	return p, nil
}

// random returns small whole numbers, whose sums are exact in any order.
func random(rows, cols, seed int) *mat.Dense {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return float64(r.IntN(19) - 9) }, m)
	return m
}

// deal gives this rank its share of a new A, and returns the serial product.
func (p *product) deal(round int) *mat.Dense {
	a := random(p.comm.Size()*p.rows, p.inner, round)
	clear(p.a.Local())
	p.c.Zero()
	copy(p.share(), a.RawMatrix().Data[p.comm.Rank()*p.rows*p.inner:])

	var serial mat.Dense
	serial.Mul(a, p.b)
	return &serial
}

func (p *product) share() []float64 { return p.rowsOfA(p.comm.Rank()*p.rows, p.rows) }

func (p *product) rowsOfA(first, n int) []float64 { return p.a.Local()[first*p.inner:][:n*p.inner] }

// multiply sets n rows of C from the same rows of A.
func (p *product) multiply(first, n int) {
	c := p.c.Slice(first, first+n, 0, p.cols).(*mat.Dense)
	c.Mul(mat.NewDense(n, p.inner, p.rowsOfA(first, n)), p.b)
}

// gatherFirst computes nothing until all of A is there.
func (p *product) gatherFirst(ctx context.Context) error {
	if err := goccl.AllGather(ctx, p.comm, p.a.Local(), p.share()); err != nil {
		return err
	}
	p.multiply(0, p.comm.Size()*p.rows)
	return nil
}

// tileByTile sends this rank's tiles off, multiplies them while they travel, and
// then multiplies the others' tiles as they come. It writes into the peers' A, so
// a collective must lie between their last use of it and this call.
func (p *product) tileByTile(ctx context.Context) error {
	rank, size, own := p.comm.Rank(), p.comm.Size(), p.layout.TilesPerView()
	for index := rank * own; index < (rank+1)*own; index++ {
		origin, extent, err := p.layout.Bounds(index)
		if err != nil {
			return err
		}
		for ahead := 1; ahead < size; ahead++ { // so that the ranks start on different peers
			if _, err := tile.StartPut(ctx, p.board, p.a, (rank+ahead)%size, index, p.rowsOfA(origin[1], extent[1])); err != nil {
				return err
			}
		}
	}
	p.comm.Fence()
	p.multiply(rank*p.rows, p.rows)

	for range p.layout.Tiles() - own {
		arrival, err := p.board.Next(ctx)
		if err != nil {
			return err
		}
		origin, extent, err := p.layout.Bounds(arrival.Index)
		if err != nil {
			return err
		}
		p.multiply(origin[1], extent[1])
	}
	return p.comm.DrainAll(ctx) // the share may be changed again
}
