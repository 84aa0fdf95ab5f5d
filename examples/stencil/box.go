package main

import (
	"fmt"
	"iter"
)

// A vec is a point or an extent, by axis.
type vec [3]int

func (v vec) volume() int { return v[0] * v[1] * v[2] }

func (v vec) String() string { return fmt.Sprintf("%dx%dx%d", v[0], v[1], v[2]) }

// A box holds the points from lo up to but not including hi.
type box struct{ lo, hi vec }

func (b box) extent() (e vec) {
	for axis := range e {
		e[axis] = max(0, b.hi[axis]-b.lo[axis])
	}
	return e
}

// grown returns b with n more layers on every side.
func (b box) grown(n int) box {
	for axis := range b.lo {
		b.lo[axis] -= n
		b.hi[axis] += n
	}
	return b
}

// shifted returns b moved by n along an axis.
func (b box) shifted(axis, n int) box {
	b.lo[axis] += n
	b.hi[axis] += n
	return b
}

// face returns b's outermost layer on one side, -1 or +1, of an axis.
func (b box) face(axis, side int) box {
	if side < 0 {
		b.hi[axis] = min(b.hi[axis], b.lo[axis]+1)
	} else {
		b.lo[axis] = max(b.lo[axis], b.hi[axis]-1)
	}
	return b
}

// points yields b's points in the order of index.
func (b box) points() iter.Seq[vec] {
	return func(yield func(vec) bool) {
		for x := b.lo[0]; x < b.hi[0]; x++ {
			for y := b.lo[1]; y < b.hi[1]; y++ {
				for z := b.lo[2]; z < b.hi[2]; z++ {
					if !yield(vec{x, y, z}) {
						return
					}
				}
			}
		}
	}
}

// index returns the place of p among b's points.
func (b box) index(p vec) (i int) {
	for axis := range p {
		i = i*(b.hi[axis]-b.lo[axis]) + p[axis] - b.lo[axis]
	}
	return i
}

// sides yields each axis with -1 and with +1.
func sides(yield func(axis, side int) bool) {
	for axis := range len(vec{}) {
		if !yield(axis, -1) || !yield(axis, +1) {
			return
		}
	}
}
