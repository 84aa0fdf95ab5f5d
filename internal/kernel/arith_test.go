package kernel

import (
	"bytes"
	"math"
	"testing"
)

// expect reduces one element from each source, through both implementations and
// repeated so that steps of every width see it.
func expect(t *testing.T, typ Type, op Op, divisor int, want []byte, elements ...[]byte) {
	t.Helper()
	count := 511 / typ.Size()
	var srcs [][]byte
	for _, e := range elements {
		srcs = append(srcs, bytes.Repeat(e, count))
	}
	want = bytes.Repeat(want, count)
	k, got := For(typ, op), make([]byte, len(want))
	k.Reduce([][]byte{got}, srcs, divisor, 0)
	for name, got := range map[string][]byte{"Reduce": got, "twin": twin(k, srcs, divisor)} {
		if err := difference(got, want); err != nil {
			t.Errorf("%s: %v %v of % x: %v", name, typ, op, elements, err)
		}
	}
}

func element[T number](parts ...T) []byte { return bytesOf(parts) }

func expectValue[T number](t *testing.T, typ Type, op Op, divisor int, want T, values ...T) {
	t.Helper()
	var elements [][]byte
	for _, v := range values {
		elements = append(elements, element(v))
	}
	expect(t, typ, op, divisor, element(want), elements...)
}

func TestIntegerResults(t *testing.T) {
	smallIntegers[int8](t, Int8, true)
	smallIntegers[int16](t, Int16, true)
	smallIntegers[int32](t, Int32, true)
	smallIntegers[int64](t, Int64, true)
	smallIntegers[uint8](t, Uint8, false)
	smallIntegers[uint16](t, Uint16, false)
	smallIntegers[uint32](t, Uint32, false)
	smallIntegers[uint64](t, Uint64, false)

	expectValue[int8](t, Int8, Sum, 1, -128, 127, 1)
	expectValue[int8](t, Int8, Prod, 1, 44, -100, -3)
	expectValue[int8](t, Int8, Avg, 2, -28, 100, 100)
	expectValue[int8](t, Int8, Avg, 128, -1, -128)
	expectValue[int8](t, Int8, Avg, 256, 0, -128)
	expectValue[uint8](t, Uint8, Avg, 256, 0, 255)
	expectValue[uint8](t, Uint8, Avg, 2, 22, 200, 100)
	expectValue[int16](t, Int16, Avg, 2, -3, -3, -4)
	expectValue[int32](t, Int32, Avg, 3, -715827882, math.MinInt32)
	expectValue[uint32](t, Uint32, Avg, 1, math.MaxUint32, math.MaxUint32)
	expectValue[uint32](t, Uint32, Avg, 2, math.MaxInt32, math.MaxUint32)
	expectValue[int64](t, Int64, Prod, 1, 8<<32+15, 1<<32+3, 1<<32+5)
	expectValue[int64](t, Int64, Avg, 10, -922337203685477580, math.MinInt64)
	expectValue[uint64](t, Uint64, Avg, 10, 1844674407370955161, math.MaxUint64)
}

// The divisor of 5 must be ignored.
func smallIntegers[T integer](t *testing.T, typ Type, signed bool) {
	expectValue[T](t, typ, Sum, 5, 23, 6, 3, 14)
	expectValue[T](t, typ, Prod, 5, 126, 6, 3, 7)
	expectValue[T](t, typ, Avg, 3, 7, 6, 3, 14)
	expectValue[T](t, typ, And, 5, 2, 6, 3, 14)
	expectValue[T](t, typ, Or, 5, 15, 6, 3, 14)
	expectValue[T](t, typ, Xor, 5, 11, 6, 3, 14)
	least, greatest := T(1), ^T(0)
	if signed {
		least, greatest = greatest, least
	}
	expectValue(t, typ, Min, 5, least, 1, ^T(0))
	expectValue(t, typ, Max, 5, greatest, 1, ^T(0))
}

var floatFormats = []struct {
	typ    Type
	encode func(float64) []byte
	nan    []byte
}{
	{Float16, func(f float64) []byte { return element(Float16From(float32(f))) }, element[uint16](0x7e00)},
	{BFloat16, func(f float64) []byte { return element(BFloat16From(float32(f))) }, element[uint16](0x7fc0)},
	{Float32, func(f float64) []byte { return element(float32(f)) }, element[uint32](0x7fc0_0000)},
	{Float64, func(f float64) []byte { return element(f) }, element[uint64](0x7ff8 << 48)},
}

func TestFloatResults(t *testing.T) {
	inf, minusZero := math.Inf(1), math.Copysign(0, -1)
	for _, f := range floatFormats {
		e, s := f.encode, scalarOf(f.typ)
		expect(t, f.typ, Sum, 5, e(3.25), e(1.5), e(-0.25), e(2))
		expect(t, f.typ, Prod, 5, e(-0.75), e(1.5), e(-0.25), e(2))
		expect(t, f.typ, Min, 5, e(-0.25), e(1.5), e(-0.25), e(2))
		expect(t, f.typ, Max, 5, e(2), e(1.5), e(-0.25), e(2))
		expect(t, f.typ, Avg, 4, e(0.8125), e(1.5), e(-0.25), e(2))

		expect(t, f.typ, Sum, 1, e(minusZero), e(minusZero), e(minusZero))
		expect(t, f.typ, Min, 1, e(minusZero), e(0), e(minusZero), e(0))
		expect(t, f.typ, Max, 1, e(0), e(minusZero), e(0), e(minusZero))
		expect(t, f.typ, Sum, 1, s.encode(3), s.encode(1), s.encode(2)) // subnormals

		expect(t, f.typ, Sum, 1, f.nan, e(inf), e(-inf))
		expect(t, f.typ, Prod, 1, f.nan, e(inf), e(0))
		signaling := s.encode(s.sign() | s.inf() | 1)
		for op := range Avg + 1 {
			expect(t, f.typ, op, 1, f.nan, signaling)
			expect(t, f.typ, op, 2, f.nan, signaling, e(inf), e(-inf))
			expect(t, f.typ, op, 2, f.nan, e(1), signaling)
		}
	}
}

func TestFoldsLeftToRight(t *testing.T) {
	expectValue[float32](t, Float32, Sum, 1, 0, 1, 0x1p30, -0x1p30)
	expectValue[float32](t, Float32, Sum, 1, 1, 0x1p30, -0x1p30, 1)
}

// Multiplying by the reciprocal would give slightly less than 1.
func TestAvgIsTrueDivision(t *testing.T) {
	expectValue[float32](t, Float32, Avg, 41, 1, 41)
	expectValue[float64](t, Float64, Avg, 49, 1, 49)
}

func TestHalvesRoundOnce(t *testing.T) {
	b, h := BFloat16From, Float16From
	expectValue(t, BFloat16, Sum, 1, b(260), b(256), b(1), b(1), b(1), b(1))
	expectValue(t, BFloat16, Sum, 1, b(256), b(256), b(1))
	expectValue(t, BFloat16, Sum, 1, b(260), b(256), b(3))
	expectValue(t, BFloat16, Avg, 3, b(85.5), b(256), b(0.75))
	expectValue(t, BFloat16, Avg, 3, b(86.5), b(256), b(3.25))
	expectValue(t, Float16, Sum, 1, h(2052), h(2048), h(1), h(1), h(1), h(1))
	expectValue(t, Float16, Sum, 1, 0x7c00, h(65504), h(16))
	expectValue(t, Float16, Avg, 2, h(65504), h(65504), h(65504))
}

func TestComplexResults(t *testing.T) {
	complexResults(t, Complex64, 0x1p-13, math.Float32frombits(0x7fc0_0000))
	complexResults(t, Complex128, 0x1p-28, math.Float64frombits(0x7ff8<<48))
}

// The square of tiny must vanish beside 1.
func complexResults[T float](t *testing.T, typ Type, tiny, nan T) {
	z := element[T]
	expect(t, typ, Sum, 5, z(4, 6), z(1, 2), z(3, 4))
	expect(t, typ, Prod, 5, z(-5, 10), z(1, 2), z(3, 4))
	expect(t, typ, Avg, 4, z(1, 1.5), z(1, 2), z(3, 4))
	expect(t, typ, Sum, 1, z(nan, 6), z(-nan, 2), z(3, 4))
	inf := T(math.Inf(1))
	expect(t, typ, Prod, 1, z(inf, nan), z(inf, 0), z(1, 0))

	// The products cancel only if both are rounded.
	x := 1 + tiny
	expect(t, typ, Prod, 1, z(0, 2+4*tiny), z(x, x), z(x, x))
	expect(t, typ, Prod, 1, z(2+4*tiny, 0), z(x, x), z(x, -x))
}
