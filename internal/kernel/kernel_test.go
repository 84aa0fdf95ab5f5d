package kernel

import (
	"fmt"
	"slices"
	"testing"
)

func TestTypes(t *testing.T) {
	var got []string
	for typ := range Type(NumTypes + 1) {
		got = append(got, fmt.Sprint(typ, ":", typ.Size()))
	}
	want := []string{
		"int8:1", "int16:2", "int32:4", "int64:8", "uint8:1", "uint16:2", "uint32:4", "uint64:8",
		"float16:2", "bfloat16:2", "float32:4", "float64:8", "complex64:8", "complex128:16", "Type(14):0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestForKnowsMeaningfulPairs(t *testing.T) {
	for i := range 256 {
		typ := Type(i)
		var ops []string
		for op := range 256 {
			if For(typ, Op(op)) != nil {
				ops = append(ops, Op(op).String())
			}
		}
		want := "[]"
		switch typ {
		case Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64:
			want = "[sum prod min max avg and or xor]"
		case Float16, BFloat16, Float32, Float64:
			want = "[sum prod min max avg]"
		case Complex64, Complex128:
			want = "[sum prod avg]"
		}
		if got := fmt.Sprint(ops); got != want {
			t.Errorf("%v has %s, want %s", typ, got, want)
		}
	}
}

func TestUnknownOpString(t *testing.T) {
	if got := Op(200).String(); got != "Op(200)" {
		t.Errorf("got %q", got)
	}
}

func TestNilSlicesAreEmpty(*testing.T) {
	for k := range allKernels() {
		k.Reduce([][]byte{nil}, [][]byte{nil, nil}, 2, 1)
	}
	Copy([][]byte{nil}, nil, 0)
	Copy([][]byte{nil, nil}, nil, 1)
}

// The arrays and slice lists are local, so this also fails if they escape.
func TestNoAllocation(t *testing.T) {
	allocs := testing.AllocsPerRun(3, func() {
		var a, b, c [1 + 1024]byte
		for k := range allKernels() {
			k.Reduce([][]byte{a[1:]}, [][]byte{b[1:], c[1:]}, 2, 1)
		}
		Copy([][]byte{a[:]}, c[:], 0)
		Copy([][]byte{a[:], b[:]}, c[:], 1)
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestSliceHeadersAreUntouched(t *testing.T) {
	a, b, c := make([]byte, 1008), make([]byte, 1008), make([]byte, 1008)
	all := [][]byte{a, b, c}
	for k := range allKernels() {
		k.Reduce(all[:2], all[1:], 2, 1)
	}
	Copy(all[:2], c, 1)
	for i, want := range [][]byte{a, b, c} {
		if len(all[i]) != len(want) || cap(all[i]) != cap(want) || &all[i][0] != &want[0] {
			t.Errorf("slice %d changed", i)
		}
	}
}
