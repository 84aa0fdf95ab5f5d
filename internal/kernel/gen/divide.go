package main

//nolint:revive // Dot imports let avo read as assembly.
import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Integers of up to 32 bits are divided as floats and truncated. That is exact
// when the float has bits to spare: a quotient x/d short of an integer is short
// by at least 1/d, about one part in x, which is too far for rounding to cross.
// A divisor too large to convert exactly gives zero either way.

// A division is the last part of Avg.
type division struct {
	prepare func() // once a call
	apply   func(acc vector)
}

func (p *precision) loadDivisor() {
	// The conversion merges into its target; zeroing that ends the dependency.
	VPXOR(divisor.AsX(), divisor.AsX(), divisor.AsX())
	p.fromInt64(divisorArg(), divisor.AsX(), divisor.AsX())
	p.broadcast(divisor.AsX(), divisor)
}

func (p *precision) division() *division {
	return &division{p.loadDivisor, func(acc vector) { p.div(divisor, acc, acc) }}
}

// divideNarrow takes each field of the 32-bit lanes in turn through float32.
// shiftRight extends a field, with its sign or with zeros.
func divideNarrow(bits int, shiftRight func(...Op)) *division {
	return &division{single.loadDivisor, func(acc vector) {
		VMOVDQA(acc, t1)
		for above := 32 - bits; above >= 0; above -= bits {
			VPSLLD(U8(above), t1, t0)
			shiftRight(U8(32-bits), t0, t0)
			VCVTDQ2PS(t0, t0)
			VDIVPS(divisor, t0, t0)
			VCVTTPS2DQ(t0, t0)
			// Quotients enter at the top and push the dividends out.
			VPSLLD(U8(32-bits), t0, t0)
			VPSRLD(U8(bits), acc, acc)
			VPOR(t0, acc, acc)
		}
	}}
}

// byHalves applies f to each 16 bytes of acc, in the bottom of a register.
func byHalves(acc vector, f func(half vector)) {
	VEXTRACTI128(U8(1), acc, t0.AsX())
	f(acc)
	f(t0)
	VINSERTI128(U8(1), t0.AsX(), acc, acc)
}

func divide32(half func(vector)) *division {
	return &division{double.loadDivisor, func(acc vector) { byHalves(acc, half) }}
}

func divideInt32s(v vector) {
	VCVTDQ2PD(v.AsX(), v)
	VDIVPD(divisor, v, v)
	VCVTTPD2DQY(v, v.AsX())
}

// divideUint32s has only signed conversions, so it offsets the dividend by
// 2^31. The quotient fits as it is, because division by 1 is skipped.
func divideUint32s(v vector) {
	VPXOR(splat(32, 1<<31), v, v)
	VCVTDQ2PD(v.AsX(), v)
	VADDPD(splat(64, math.Float64bits(1<<31)), v, v)
	VDIVPD(divisor, v, v)
	VCVTTPD2DQY(v, v.AsX())
}

// divide64 takes each lane through AX, since no float holds 64 bits.
func divide64(divideAX func()) *division {
	return &division{func() {}, func(acc vector) {
		byHalves(acc, func(v vector) {
			for lane := range U8(2) {
				VPEXTRQ(lane, v.AsX(), RAX)
				divideAX()
				VPINSRQ(lane, RAX, v.AsX(), v.AsX())
			}
		})
	}}
}

func divideInt64() {
	CQO()
	IDIVQ(divisorArg())
}

func divideUint64() {
	XORL(EDX, EDX)
	DIVQ(divisorArg())
}
