package main

//nolint:revive // Dot imports let avo read as assembly.
import (
	"strconv"

	. "github.com/mmcloughlin/avo/build"
)

// A routine is the pieces that the loop skeleton needs for one type and
// operation. Routines with the same name are the same code.
type routine struct {
	name    string
	size    int // bytes in an element
	format  format
	combine combiner
	divide  *division  // nil except for Avg
	floats  *precision // of the accumulators; nil for integers
}

// A row holds one type's routines in the order of kernel.Op.
type row [8]*routine

// table returns the rows in the order of kernel.Type.
func table() []row {
	return []row{
		integers("Int", 1, lanewise(VPMINSB), lanewise(VPMAXSB), divideNarrow(8, VPSRAD)),
		integers("Int", 2, lanewise(VPMINSW), lanewise(VPMAXSW), divideNarrow(16, VPSRAD)),
		integers("Int", 4, lanewise(VPMINSD), lanewise(VPMAXSD), divide32(divideInt32s)),
		integers("Int", 8, min64(greaterInt64), max64(greaterInt64), divide64(divideInt64)),
		integers("Uint", 1, lanewise(VPMINUB), lanewise(VPMAXUB), divideNarrow(8, VPSRLD)),
		integers("Uint", 2, lanewise(VPMINUW), lanewise(VPMAXUW), divideNarrow(16, VPSRLD)),
		integers("Uint", 4, lanewise(VPMINUD), lanewise(VPMAXUD), divide32(divideUint32s)),
		integers("Uint", 8, min64(greaterUint64), max64(greaterUint64), divide64(divideUint64)),
		floats("Float16", 2, float16{}, single),
		floats("BFloat16", 2, bfloat16{}, single),
		floats("Float32", 4, native{}, single),
		floats("Float64", 8, native{}, double),
		complexes("Complex64", floats("Float32", 4, native{}, single)),
		complexes("Complex128", floats("Float64", 8, native{}, double)),
	}
}

// Sums and products have the same bits whether signed or not.
var (
	integerSum  = map[int]combiner{1: lanewise(VPADDB), 2: lanewise(VPADDW), 4: lanewise(VPADDD), 8: lanewise(VPADDQ)}
	integerProd = map[int]combiner{1: multiply8, 2: lanewise(VPMULLW), 4: lanewise(VPMULLD), 8: multiply64}
)

func integers(kind string, size int, minimum, maximum combiner, divide *division) row {
	bits := strconv.Itoa(8 * size)
	return row{
		{"sum" + bits, size, native{}, integerSum[size], nil, nil},
		{"prod" + bits, size, native{}, integerProd[size], nil, nil},
		{"min" + kind + bits, size, native{}, minimum, nil, nil},
		{"max" + kind + bits, size, native{}, maximum, nil, nil},
		{"avg" + kind + bits, size, native{}, integerSum[size], divide, nil},
		{"andBits", 1, native{}, lanewise(variadic(VPAND)), nil, nil},
		{"orBits", 1, native{}, lanewise(variadic(VPOR)), nil, nil},
		{"xorBits", 1, native{}, lanewise(variadic(VPXOR)), nil, nil},
	}
}

func floats(name string, size int, f format, p *precision) row {
	return row{
		{"sum" + name, size, f, lanewise(p.add), nil, p},
		{"prod" + name, size, f, lanewise(p.mul), nil, p},
		{"min" + name, size, f, p.minimum, nil, p},
		{"max" + name, size, f, p.maximum, nil, p},
		{"avg" + name, size, f, lanewise(p.add), p.division(), p},
	}
}

// complexes borrows Sum and Avg from the row of the parts' type.
func complexes(name string, parts row) row {
	sum, avg := parts[0], parts[4]
	prod := &routine{"prod" + name, 2 * sum.size, native{}, sum.floats.multiplyComplex, nil, sum.floats}
	return row{sum, prod, nil, nil, avg}
}
