package goccl

import (
	"fmt"

	"github.com/goccl/goccl/internal/kernel"
)

// Number is the element type of a reduction. A type defined from [Float16] or
// [BFloat16] is a uint16 like any other.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int |
		~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint |
		~float32 | ~float64 | ~complex64 | ~complex128
}

// Float16 holds the bits of an IEEE 754 half-precision number.
type Float16 uint16

// NewFloat16 rounds f to the nearest Float16, ties to even.
func NewFloat16(f float32) Float16 { return Float16(kernel.Float16From(f)) }

// Float32 returns the value of h, which is exact.
func (h Float16) Float32() float32 { return kernel.Float16To(uint16(h)) }

func (h Float16) String() string { return fmt.Sprint(h.Float32()) }

// BFloat16 holds the upper 16 bits of a float32.
type BFloat16 uint16

// NewBFloat16 rounds f to the nearest BFloat16, ties to even.
func NewBFloat16(f float32) BFloat16 { return BFloat16(kernel.BFloat16From(f)) }

// Float32 returns the value of b, which is exact.
func (b BFloat16) Float32() float32 { return kernel.BFloat16To(uint16(b)) }

func (b BFloat16) String() string { return fmt.Sprint(b.Float32()) }

// An Op combines the ranks' values of an element.
//
// Integers wrap. Float16 and BFloat16 accumulate in float32. A result that is
// NaN is always the same NaN.
type Op uint8

// The operations.
const (
	Sum  = Op(kernel.Sum)
	Prod = Op(kernel.Prod)
	Min  = Op(kernel.Min) // NaN wins, and -0 is below +0; not for complex numbers
	Max  = Op(kernel.Max) // likewise
	Avg  = Op(kernel.Avg) // the sum divided once by the rank count; integers round toward zero
	And  = Op(kernel.And) // bitwise, for integers only
	Or   = Op(kernel.Or)  // likewise
	Xor  = Op(kernel.Xor) // likewise
)

// String returns the operation's name in lower case.
func (op Op) String() string { return kernel.Op(op).String() }
