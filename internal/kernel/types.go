package kernel

import "strconv"

// Type is the type of an array's elements.
type Type uint8

// The element types. The generator's table follows this order.
const (
	Int8 Type = iota
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Complex64
	Complex128

	NumTypes = iota
)

var typeSizes = [NumTypes]uint8{1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16}

var typeNames = [NumTypes]string{
	"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
	"float16", "bfloat16", "float32", "float64", "complex64", "complex128",
}

// Size returns the bytes in one element, or 0 if t is out of range.
func (t Type) Size() int {
	if t >= NumTypes {
		return 0
	}
	return int(typeSizes[t])
}

func (t Type) String() string {
	if t >= NumTypes {
		return "Type(" + strconv.Itoa(int(t)) + ")"
	}
	return typeNames[t]
}

// Op is a way to combine elements.
type Op uint8

// The operations. The generator's table follows this order.
const (
	Sum Op = iota
	Prod
	Min
	Max
	Avg
	And
	Or
	Xor

	NumOps = iota
)

var opNames = [NumOps]string{"sum", "prod", "min", "max", "avg", "and", "or", "xor"}

func (o Op) String() string {
	if o >= NumOps {
		return "Op(" + strconv.Itoa(int(o)) + ")"
	}
	return opNames[o]
}

func (o Op) appliesTo(t Type) bool {
	switch o {
	case And, Or, Xor:
		return t <= Uint64
	case Min, Max:
		return t <= Float64
	default:
		return true
	}
}
