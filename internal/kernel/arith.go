package kernel

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

// fold sets acc[i] to acc[i] op x[i].
func fold[T number](op Op, acc, x []T) {
	x = x[:len(acc)]
	switch op {
	case Sum, Avg:
		// Unrolled because it is the common case and the compiler will not.
		i := 0
		for ; i+4 <= len(acc); i += 4 {
			a, b := (*[4]T)(acc[i:]), (*[4]T)(x[i:])
			a[0], a[1], a[2], a[3] = a[0]+b[0], a[1]+b[1], a[2]+b[2], a[3]+b[3]
		}
		for ; i < len(acc); i++ {
			acc[i] += x[i]
		}
	case Prod:
		for i := range acc {
			acc[i] *= x[i]
		}
	case Min:
		for i := range acc {
			acc[i] = min(acc[i], x[i])
		}
	case Max:
		for i := range acc {
			acc[i] = max(acc[i], x[i])
		}
	}
}

// foldIntegers is fold with the bitwise operations too.
func foldIntegers[T integer](op Op, acc, x []T) {
	x = x[:len(acc)]
	switch op {
	case And:
		for i := range acc {
			acc[i] &= x[i]
		}
	case Or:
		for i := range acc {
			acc[i] |= x[i]
		}
	case Xor:
		for i := range acc {
			acc[i] ^= x[i]
		}
	default:
		fold(op, acc, x)
	}
}

// multiplyComplex multiplies acc by x, both pairs of real and imaginary parts.
//
//nolint:unconvert // The conversions forbid the compiler to fuse multiply and add.
func multiplyComplex[T float](acc, x []T) {
	x = x[:len(acc)]
	for i := 1; i < len(acc); i += 2 {
		a, b, c, d := acc[i-1], acc[i], x[i-1], x[i]
		acc[i-1] = T(a*c) - T(b*d)
		acc[i] = T(a*d) + T(b*c)
	}
}

// divideIntegers works in 64 bits, because divisor may not fit in a T.
func divideIntegers[T integer](acc []T, divisor int) {
	if divisor == 1 {
		return
	}
	if signed := ^T(0) < 0; signed {
		for i, v := range acc {
			acc[i] = T(int64(v) / int64(divisor))
		}
		return
	}
	for i, v := range acc {
		acc[i] = T(uint64(v) / uint64(divisor))
	}
}

func divideFloats[T float](acc []T, divisor int) {
	if divisor == 1 {
		return
	}
	d := T(divisor)
	for i := range acc {
		acc[i] /= d
	}
}

// widen converts 16-bit floats of type t.
func widen(t Type, dst []float32, src []uint16) {
	dst = dst[:len(src)]
	if t == BFloat16 {
		for i, h := range src {
			dst[i] = BFloat16To(h)
		}
		return
	}
	for i, h := range src {
		dst[i] = Float16To(h)
	}
}

// narrow rounds to 16-bit floats of type t.
func narrow(t Type, dst []uint16, src []float32) {
	dst = dst[:len(src)]
	if t == BFloat16 {
		for i, f := range src {
			dst[i] = BFloat16From(f)
		}
		return
	}
	for i, f := range src {
		dst[i] = Float16From(f)
	}
}
