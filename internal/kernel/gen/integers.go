package main

//nolint:revive // Dot imports let avo read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// This file holds the integer operations that AVX2 has no instruction for.

// multiply8 multiplies even bytes and odd bytes as 16-bit lanes.
func multiply8(acc vector, operand Op) {
	x := inRegister(operand, t2)
	VPSRLW(U8(8), acc, t0)
	VPAND(splat(16, 0xff00), x, t1)
	VPMULLW(t1, t0, t0)
	VPMULLW(x, acc, acc)
	VPAND(splat(16, 0x00ff), acc, acc)
	VPOR(t0, acc, acc)
}

// multiply64 multiplies 32-bit halves. The product of the two top halves lies
// wholly beyond 64 bits.
func multiply64(acc vector, operand Op) {
	x := inRegister(operand, t2)
	VPSRLQ(U8(32), acc, t0)
	VPMULUDQ(x, t0, t0)
	VPSRLQ(U8(32), x, t1)
	VPMULUDQ(acc, t1, t1)
	VPADDQ(t1, t0, t0)
	VPSLLQ(U8(32), t0, t0)
	VPMULUDQ(x, acc, acc)
	VPADDQ(t0, acc, acc)
}

// A comparison sets the lanes of t0 in which a > b.
type comparison func(a, b vector)

func greaterInt64(a, b vector) { VPCMPGTQ(b, a, t0) }

// greaterUint64 flips the top bits, which turns unsigned order into signed.
func greaterUint64(a, b vector) {
	VPXOR(splat(64, 1<<63), a, t0)
	VPXOR(splat(64, 1<<63), b, t1)
	greaterInt64(t0, t1)
}

func min64(greater comparison) combiner {
	return func(acc vector, operand Op) {
		x := inRegister(operand, t2)
		greater(acc, x)
		VBLENDVPD(t0, x, acc, acc)
	}
}

func max64(greater comparison) combiner {
	return func(acc vector, operand Op) {
		x := inRegister(operand, t2)
		greater(x, acc)
		VBLENDVPD(t0, x, acc, acc)
	}
}
