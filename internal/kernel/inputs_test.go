package kernel

import (
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"testing"
)

func allKernels() iter.Seq[*Kernel] {
	return func(yield func(*Kernel) bool) {
		for typ := range Type(NumTypes) {
			for op := range Op(NumOps) {
				if k := For(typ, op); k != nil && !yield(k) {
					return
				}
			}
		}
	}
}

// forEachKernel runs test for every kernel, each with its own seed.
func forEachKernel(t *testing.T, test func(*testing.T, *Kernel, *rand.Rand)) {
	for k := range allKernels() {
		t.Run(k.typ.String()+"/"+k.op.String(), func(t *testing.T) {
			test(t, k, rand.New(rand.NewPCG(uint64(k.typ), uint64(k.op))))
		})
	}
}

// twin returns what the portable code makes of srcs.
func twin(k *Kernel, srcs [][]byte, divisor int) []byte {
	dst := make([]byte, len(srcs[0]))
	reducePortable(uint8(k.typ), uint8(k.op), [][]byte{dst}, srcs, divisor, 0)
	return dst
}

// A scalar describes the encoding of a type, or of a complex type's parts.
type scalar struct {
	bits     int
	fraction int // bits; 0 for an integer
}

func scalarOf(t Type) scalar {
	switch t {
	case Float16:
		return scalar{16, 10}
	case BFloat16:
		return scalar{16, 7}
	case Float32, Complex64:
		return scalar{32, 23}
	case Float64, Complex128:
		return scalar{64, 52}
	}
	return scalar{bits: 8 * t.Size()}
}

func (s scalar) sign() uint64 { return 1 << (s.bits - 1) }
func (s scalar) inf() uint64  { return s.sign() - 1<<s.fraction }
func (s scalar) one() uint64  { return s.inf() >> 1 & s.inf() }

// specials returns the encodings at which arithmetic changes behavior.
func (s scalar) specials() []uint64 {
	values := []uint64{0, 1, 2, 3, s.sign() - 1, s.sign() - 2, s.sign() >> (s.bits/2 - 1)}
	if s.fraction > 0 {
		minNormal, quiet := uint64(1)<<s.fraction, uint64(1)<<(s.fraction-1)
		values = append(values, minNormal-1, minNormal, s.one(), s.one()+1, s.one()-1,
			s.inf()-1, s.inf(), s.inf()+1, s.inf()|quiet, s.inf()|quiet|5)
	}
	for _, v := range values {
		values = append(values, v|s.sign())
	}
	return values
}

func (s scalar) encode(values ...uint64) []byte {
	b := make([]byte, 0, len(values)*s.bits/8+8)
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, v)[:len(b)+s.bits/8]
	}
	return b
}

// random returns n bytes of elements. Most floats are near 1, so that results
// are finite and need rounding; about one value in rarity is special or raw bits.
func (s scalar) random(rng *rand.Rand, n, rarity int) []byte {
	specials := s.specials()
	values := make([]uint64, n*8/s.bits)
	for i := range values {
		v := rng.Uint64()
		switch roll := rng.IntN(2 * rarity); {
		case roll == 0:
			v = specials[rng.IntN(len(specials))]
		case roll > 1 && s.fraction > 0:
			v = v&s.sign() | (s.one() - 2<<s.fraction + v%(4<<s.fraction))
		}
		values[i] = v
	}
	return s.encode(values...)
}
