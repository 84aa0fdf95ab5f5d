package main

// A grid deals out cells to ranks, in blocks.
type grid struct {
	cells, ranks vec // along each axis
}

// newGrid arranges n ranks so that the fewest cells lie on the cuts between
// blocks. If no arrangement gives each rank a cell, it uses fewer ranks.
func newGrid(cells vec, n int) grid {
	var best grid
	for x := 1; x <= min(n, cells[0]); x++ {
		for y := 1; y <= min(n/x, cells[1]); y++ {
			g := grid{cells, vec{x, y, min(n/x/y, cells[2])}}
			if more := g.ranks.volume() - best.ranks.volume(); more > 0 || more == 0 && g.cutArea() < best.cutArea() {
				best = g
			}
		}
	}
	return best
}

func (g grid) cutArea() (area int) {
	for axis, n := range g.ranks {
		area += (n - 1) * (g.cells.volume() / g.cells[axis])
	}
	return area
}

// place returns where a rank lies in the grid, if it is used.
func (g grid) place(rank int) (_ vec, used bool) {
	return vec{rank / g.ranks[2] / g.ranks[1], rank / g.ranks[2] % g.ranks[1], rank % g.ranks[2]}, rank < g.ranks.volume()
}

// cellsOf returns a rank's cells, which for an unused rank are none.
func (g grid) cellsOf(rank int) (b box) {
	if p, used := g.place(rank); used {
		for axis, n := range g.ranks {
			b.lo[axis] = g.cells[axis] * p[axis] / n
			b.hi[axis] = g.cells[axis] * (p[axis] + 1) / n
		}
	}
	return b
}

// neighbour returns the rank on one side of another, unless a wall is there.
func (g grid) neighbour(rank, axis, side int) (_ int, ok bool) {
	p, used := g.place(rank)
	p[axis] += side
	return box{hi: g.ranks}.index(p), used && p[axis] >= 0 && p[axis] < g.ranks[axis]
}
