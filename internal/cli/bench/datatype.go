package bench

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/goccl/goccl"
)

var ops = []goccl.Op{goccl.Sum, goccl.Prod, goccl.Min, goccl.Max, goccl.Avg, goccl.And, goccl.Or, goccl.Xor}

var datatypes = []datatype{
	newType("int8", domain{signed, math.MaxInt8}, toReal[int8]),
	newType("uint8", domain{unsigned, math.MaxUint8}, toReal[uint8]),
	newType("int16", domain{signed, math.MaxInt16}, toReal[int16]),
	newType("uint16", domain{unsigned, math.MaxUint16}, toReal[uint16]),
	newType("int32", domain{signed, math.MaxInt32}, toReal[int32]),
	newType("uint32", domain{unsigned, math.MaxUint32}, toReal[uint32]),
	newType("int64", domain{signed, math.MaxInt64}, toReal[int64]),
	newType("uint64", domain{unsigned, math.MaxInt64}, toReal[uint64]),
	newType("int", domain{signed, math.MaxInt}, toReal[int]),
	newType("uint", domain{unsigned, math.MaxInt}, toReal[uint]),
	newType("float16", domain{floating, 1 << 11}, toFloat16, "half"),
	newType("bfloat16", domain{floating, 1 << 8}, toBFloat16),
	newType("float32", domain{floating, 1 << 24}, toReal[float32], "float"),
	newType("float64", domain{floating, 1 << 53}, toReal[float64], "double"),
	newType("complex64", domain{complexPair, 1 << 24}, toComplex[complex64]),
	newType("complex128", domain{complexPair, 1 << 53}, toComplex[complex128]),
}

// A datatype is an element type, erased so that a flag can choose it.
type datatype struct {
	domain
	name    string
	aliases []string
	sweep   func(context.Context, *runner) error
}

// An element is a datatype before erasure.
type element[T goccl.Number] struct {
	domain
	name string
	from func(exact) T
}

func newType[T goccl.Number](name string, d domain, from func(exact) T, aliases ...string) datatype {
	return datatype{d, name, aliases, func(ctx context.Context, r *runner) error {
		coll, err := findCollective[T](r.cfg.collective)
		if err != nil {
			return err
		}
		return sweep(ctx, r, coll, element[T]{d, name, from})
	}}
}

func (t datatype) names() []string { return append([]string{t.name}, t.aliases...) }

func (element[T]) size() int { return int(reflect.TypeFor[T]().Size()) }

// A domain describes the values of an element type.
type domain struct {
	kind  kind
	limit int64 // the type holds every whole number of at most this magnitude, and of its signs
}

type kind int

const (
	unsigned kind = iota
	signed
	floating
	complexPair
)

func (d domain) integer() bool { return d.kind == unsigned || d.kind == signed }

// supported returns those of ops that mean something in the domain.
func (d domain) supported(ops []goccl.Op) []goccl.Op {
	return slices.DeleteFunc(slices.Clone(ops), func(op goccl.Op) bool {
		switch op {
		case goccl.And, goccl.Or, goccl.Xor:
			return !d.integer()
		case goccl.Min, goccl.Max:
			return d.kind == complexPair
		}
		return false
	})
}

type realNumber interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | int | uint | float32 | float64
}

func toReal[T realNumber](v exact) T { return T(v.re) }

func toFloat16(v exact) goccl.Float16 { return goccl.NewFloat16(float32(v.re)) }

func toBFloat16(v exact) goccl.BFloat16 { return goccl.NewBFloat16(float32(v.re)) }

func toComplex[T complex64 | complex128](v exact) T { return T(complex(float64(v.re), float64(v.im))) }
