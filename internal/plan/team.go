package plan

import (
	"math/bits"
	"slices"
)

// A team is the ranks that run a primitive together. They all list it in the
// same order, and a member's index in it is its seat.
type team []int

func (t team) seat(rank int) int { return slices.Index(t, rank) }

// at returns the member in a seat, counting round in a circle either way.
func (t team) at(seat int) int { return t[wrap(seat, len(t))] }

// from returns the team turned so that rank sits first.
func (t team) from(rank int) team {
	seat := t.seat(rank)
	return slices.Concat(t[seat:], t[:seat])
}

// without returns the other members.
func (t team) without(rank int) team {
	seat := t.seat(rank)
	return slices.Concat(t[:seat], t[seat+1:])
}

// spaced returns n members that sit equally far apart.
func (t team) spaced(n int) team {
	picked := make(team, n)
	for i := range picked {
		picked[i] = t[i*len(t)/n]
	}
	return picked
}

// count returns 0, 1, ..., n-1.
func count(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

func wrap(i, n int) int { return (i%n + n) % n }

func ceilDiv(a, b int) int { return a/b + min(a%b, 1) }

func ceilLog2(n int) int { return bits.Len(uint(n - 1)) }

// floorPow2 returns the largest power of two that is at most n.
func floorPow2(n int) int { return 1 << (bits.Len(uint(n)) - 1) }
