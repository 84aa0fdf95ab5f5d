package kernel

import (
	"math"
	"testing"
)

var halfFormats = []struct {
	typ  Type
	from func(float32) uint16
	to   func(uint16) float32
	nan  uint16
}{
	{Float16, Float16From, Float16To, 0x7e00},
	{BFloat16, BFloat16From, BFloat16To, 0x7fc0},
}

// magnitude decodes h by IEEE 754's definition. It reads infinity as the next
// power of two, which is how overflow is rounded.
func magnitude(s scalar, h uint16) float64 {
	bias := int(s.one() >> s.fraction)
	exponent, significand := int(h>>s.fraction), int(h)&(1<<s.fraction-1)
	if exponent > 0 {
		significand += 1 << s.fraction
	}
	return math.Ldexp(float64(significand), max(exponent, 1)-bias-s.fraction)
}

func TestHalvesDecodeAndRoundTrip(t *testing.T) {
	for _, f := range halfFormats {
		s := scalarOf(f.typ)
		for i := range 1 << 16 {
			h, abs := uint16(i), uint16(i)&0x7fff
			want, back := magnitude(s, abs), h
			if uint64(abs) == s.inf() {
				want = math.Inf(1)
			} else if uint64(abs) > s.inf() {
				want, back = math.NaN(), f.nan
			}
			if h != abs {
				want = -want
			}
			got := float64(f.to(h))
			if math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
				t.Fatalf("%v %#04x is %g, want %g", f.typ, h, got, want)
			}
			if got := f.from(f.to(h)); got != back {
				t.Fatalf("%v %#04x came back as %#04x, want %#04x", f.typ, h, got, back)
			}
		}
	}
}

func TestHalvesRoundToNearestEven(t *testing.T) {
	for _, f := range halfFormats {
		s := scalarOf(f.typ)
		check := func(x float32, want uint16) {
			if got, negated := f.from(x), f.from(-x); got != want || negated != want|0x8000 {
				t.Fatalf("%v of ±%g is %#04x and %#04x, want magnitude %#04x", f.typ, x, got, negated, want)
			}
		}
		for h := range uint16(s.inf()) {
			middle := float32((magnitude(s, h) + magnitude(s, h+1)) / 2)
			check(math.Nextafter32(middle, 0), h)
			check(middle, h+h&1)
			check(math.Nextafter32(middle, math.MaxFloat32), h+1)
		}
		check(math.SmallestNonzeroFloat32, 0)
		check(math.MaxFloat32, uint16(s.inf()))
		for _, bits := range []uint32{0x7f80_0001, 0x7fff_ffff, 0xffc0_0000, 0xffff_ffff} {
			if got := f.from(math.Float32frombits(bits)); got != f.nan {
				t.Errorf("%v of NaN %#x is %#04x", f.typ, bits, got)
			}
		}
	}
}
