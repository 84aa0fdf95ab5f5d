package kernel

import "math"

// The canonical NaNs: positive, quiet and without payload.
const (
	nanFloat16  = 0x7e00
	nanBFloat16 = 0x7fc0
	nanFloat32  = 0x7fc0_0000
	nanFloat64  = 0x7ff8_0000_0000_0000
)

const (
	infFloat16 = 0x7c00
	infFloat32 = 0x7f80_0000

	// A float16 has this many fewer fraction bits than a float32.
	float16Shift = 23 - 10
	// The difference of their exponent biases, in a float32's exponent field.
	float16Rebias = (127 - 15) << 23
)

// Float16From rounds f to the nearest IEEE 754 binary16, ties to even. Every
// NaN becomes the canonical one.
func Float16From(f float32) uint16 {
	const (
		minNormal = (127 - 14) << 23
		overflow  = (127 + 16) << 23
	)
	bits := math.Float32bits(f)
	sign, abs := uint16(bits>>16)&0x8000, bits&^(1<<31)
	switch {
	case abs > infFloat32:
		return nanFloat16
	case abs >= overflow:
		return sign | infFloat16
	case abs >= minNormal:
		return sign | uint16(shiftToNearestEven(abs-float16Rebias, float16Shift))
	default:
		// Float32s from 0.5 up are 2^-24 apart, as float16's subnormals are,
		// so the addition rounds and leaves the answer in the low bits.
		return sign | uint16(math.Float32bits(math.Float32frombits(abs)+0.5))
	}
}

// Float16To returns the value of the IEEE 754 binary16 h, exactly.
func Float16To(h uint16) float32 {
	const minNormal = 0x0400
	sign, abs := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	bits := abs<<float16Shift + float16Rebias
	if abs >= infFloat16 {
		bits |= infFloat32
	} else if abs < minNormal {
		bits = math.Float32bits(float32(abs) * 0x1p-24)
	}
	return math.Float32frombits(sign | bits)
}

// BFloat16From rounds f to the nearest bfloat16, ties to even. Every NaN
// becomes the canonical one.
func BFloat16From(f float32) uint16 {
	if isNaN(f) {
		return nanBFloat16
	}
	return uint16(shiftToNearestEven(math.Float32bits(f), 16))
}

// BFloat16To returns the value of the bfloat16 h, exactly.
func BFloat16To(h uint16) float32 {
	return math.Float32frombits(uint32(h) << 16)
}

// shiftToNearestEven drops the low n bits of a float's encoding. A carry out of
// the fraction raises the exponent, which is the right answer up to infinity.
func shiftToNearestEven(bits uint32, n uint) uint32 {
	return (bits + (1<<(n-1) - 1) + bits>>n&1) >> n
}

func isNaN[T float](x T) bool { return x != x } //nolint:gocritic // Only NaN differs from itself.
