package bench

import (
	"context"

	"github.com/goccl/goccl"
)

// A span is the elements of a buffer from start up to end.
type span struct{ start, end int }

// A layout is one rank's view of a call, without the data.
type layout struct {
	rank, ranks, root int
	whole             span
	blocks            []span // by peer, if the collective has blocks
}

// newLayout lays out about n elements: with blocks, a multiple of the rank
// count, and none only if n is zero.
func newLayout(t traits, rank, ranks, root, n int) layout {
	l := layout{rank: rank, ranks: ranks, root: root, whole: span{0, n}}
	if t.cut != nil {
		l.whole.end = ranks * max(n/ranks, min(n, 1))
		for peer := range ranks {
			l.blocks = append(l.blocks, t.cut(l, peer))
		}
	}
	return l
}

func (l layout) next() int     { return (l.rank + 1) % l.ranks }
func (l layout) previous() int { return (l.rank + l.ranks - 1) % l.ranks }

// A cut returns a peer's block of the whole.
type cut func(l layout, peer int) span

func even(l layout, peer int) span {
	n := l.whole.end / l.ranks
	return span{peer * n, (peer + 1) * n}
}

// uneven makes blocks in the ratio 1 : 2 : 3 and so on.
func uneven(l layout, peer int) span {
	start := func(block int) int { return l.whole.end * block * (block + 1) / (l.ranks * (l.ranks + 1)) }
	return span{start(peer), start(peer + 1)}
}

// unevenByPair deals out the uneven blocks so that any two ranks use the same
// one for each other, which lets them swap it in place.
func unevenByPair(l layout, peer int) span { return uneven(l, (l.rank+peer)%l.ranks) }

// args are one call's arguments. dst and src are both whole, and are the same
// slice for a call in place; a collective takes the blocks it needs.
type args[T goccl.Number] struct {
	layout
	ctx        context.Context
	comm       *goccl.Comm
	op         goccl.Op
	dst, src   []T
	dsts, srcs [][]T // by peer
}

// on returns a with its buffers taken from the start of dst and src.
func (a args[T]) on(dst, src []T) *args[T] {
	a.dst, a.src = dst[:a.whole.end], src[:a.whole.end]
	a.dsts, a.srcs = make([][]T, len(a.blocks)), make([][]T, len(a.blocks))
	for peer, b := range a.blocks {
		a.dsts[peer], a.srcs[peer] = dst[b.start:b.end], src[b.start:b.end]
	}
	return &a
}
