package goccl_test

import (
	"context"
	"slices"

	"github.com/goccl/goccl"
)

// Every collective is described here in one way: which of a rank's blocks are
// inputs, and how each of its outputs follows from all ranks' inputs.

// A trial is one call, as all ranks know it.
type trial struct {
	Form   string
	Root   int
	Op     goccl.Op
	Length int
	Seed   int

	// Bit r says what rank r does.
	InPlace, Shared, Started uint8
	Skew                     int

	ranks int
}

type blocks = [][]uint32

// A form is a collective under test. Where its arguments are flat, they are the
// concatenations of the blocks.
type form struct {
	inputs, outputs reach
	// from returns the ranks whose inputs make up a rank's output block, and
	// which of their blocks it is.
	from func(t *trial, rank, block int) (sources []int, theirBlock int)
	// length is that of a rank's input block, if they are uneven.
	length func(t *trial, rank, block int) int
	custom bool
	call   func(a *arguments) error
	start  func(a *arguments) *goccl.Request
}

// A reach tells which blocks a rank has on one side of a call.
type reach func(t *trial, rank int) []int

func one(*trial, int) []int        { return []int{0} }
func own(_ *trial, rank int) []int { return []int{rank} }
func all(t *trial, _ int) []int    { return upTo(t.ranks) }

func onRoot(r reach) reach {
	return func(t *trial, rank int) []int {
		if rank != t.Root {
			return nil
		}
		return r(t, rank)
	}
}

func pastFirst(_ *trial, rank int) []int { return upTo(min(rank, 1)) }

func upTo(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

func everyone(t *trial, _, block int) ([]int, int)      { return upTo(t.ranks), block }
func theRoot(t *trial, _, block int) ([]int, int)       { return []int{t.Root}, block }
func itsOwner(_ *trial, _, block int) ([]int, int)      { return []int{block}, block }
func transposed(_ *trial, rank, block int) ([]int, int) { return []int{block}, rank }
func soFar(_ *trial, rank, _ int) ([]int, int)          { return upTo(rank + 1), 0 }
func before(_ *trial, rank, _ int) ([]int, int)         { return upTo(rank), 0 }

func byBlock(t *trial, _, block int) int { return byPair(t, 0, block) }

func byPair(t *trial, rank, block int) int {
	if t.InPlace != 0 { // which needs the same length both ways
		rank, block = min(rank, block), max(rank, block)
	}
	return []int{0, 1, t.Length / 3, t.Length, t.Length + 1}[noise(1, t.Seed, rank, block)[0]%5]
}

// arguments are one rank's.
type arguments struct {
	*trial
	ctx        context.Context
	c          *goccl.Comm
	dst, src   []uint32
	dsts, srcs blocks
}

// lopsided is neither commutative nor associative.
func lopsided(a, b uint32) uint32 { return 3*a - b*b }

func (t *trial) input(rank, block int) []uint32 {
	n := t.Length
	if length := forms[t.Form].length; length != nil {
		n = length(t, rank, block)
	}
	return noise(n, t.Seed, rank, block)
}

// output is the serial reference.
func (t *trial) output(rank, block int) []uint32 {
	sources, theirs := forms[t.Form].from(t, rank, block)
	result := t.input(sources[0], theirs)
	for _, source := range sources[1:] {
		for i, v := range t.input(source, theirs) {
			switch {
			case forms[t.Form].custom:
				result[i] = lopsided(result[i], v)
			case t.Op == goccl.Max:
				result[i] = max(result[i], v)
			default:
				result[i] += v
			}
		}
	}
	for i := range result {
		if t.Op == goccl.Avg && !forms[t.Form].custom {
			result[i] /= uint32(len(sources))
		}
	}
	return result
}

// cut divides flat into blocks as long as those of the pattern.
func cut(flat []uint32, pattern blocks) (list blocks) {
	for _, block := range pattern {
		list, flat = append(list, slices.Clip(flat[:len(block)])), flat[len(block):]
	}
	return list
}
