package goccl

import (
	"reflect"
	"strconv"
	"sync"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/kernel"
)

var typeOfKind = func() (table [32]kernel.Type) {
	for kind := range table {
		table[kind] = engine.Opaque
	}
	table[reflect.Int8], table[reflect.Uint8] = kernel.Int8, kernel.Uint8
	table[reflect.Int16], table[reflect.Uint16] = kernel.Int16, kernel.Uint16
	table[reflect.Int32], table[reflect.Uint32] = kernel.Int32, kernel.Uint32
	table[reflect.Int64], table[reflect.Uint64] = kernel.Int64, kernel.Uint64
	table[reflect.Float32], table[reflect.Float64] = kernel.Float32, kernel.Float64
	table[reflect.Complex64], table[reflect.Complex128] = kernel.Complex64, kernel.Complex128
	if table[reflect.Int], table[reflect.Uint] = kernel.Int64, kernel.Uint64; strconv.IntSize == 32 {
		table[reflect.Int], table[reflect.Uint] = kernel.Int32, kernel.Uint32
	}
	return table
}()

// elementOf returns the kernels' name for T, or why T cannot be sent.
func elementOf[T any]() (kernel.Type, *fault.Fault) {
	t := reflect.TypeFor[T]()
	switch element := typeOfKind[t.Kind()%32]; {
	case element == engine.Opaque:
		return element, checkPlain(t)
	case element != kernel.Uint16:
		return element, nil
	case t == reflect.TypeFor[Float16]():
		return kernel.Float16, nil
	case t == reflect.TypeFor[BFloat16]():
		return kernel.BFloat16, nil
	default:
		return element, nil
	}
}

var plainTypes sync.Map // the types known to hold no pointer

func checkPlain(t reflect.Type) *fault.Fault {
	if _, known := plainTypes.Load(t); !known {
		if holdsPointer(t) {
			return fault.Invalidf("the element type %v holds pointers, which mean nothing to another process", t)
		}
		plainTypes.Store(t, nil)
	}
	return nil
}

func holdsPointer(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return t.Len() > 0 && holdsPointer(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if holdsPointer(field.Type) {
				return true
			}
		}
		return false
	default:
		return kind > reflect.Complex128
	}
}
