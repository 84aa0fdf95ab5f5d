package bench

import (
	"context"
	"fmt"
	"strings"

	"github.com/goccl/goccl"
)

// args are one call's arguments. dst and src both have the row's full size,
// and are the same slice for a call in place; a collective with a smaller
// buffer cuts out this rank's block.
type args[T goccl.Number] struct {
	ctx      context.Context
	comm     *goccl.Comm
	dst, src []T
	op       goccl.Op
}

// A collective is something to measure, on elements of type T.
type collective[T goccl.Number] struct {
	name string
	call func(*args[T]) error

	// The rest is only for collectives that move data.
	hasData bool
	// busFactor turns size over time into the traffic on each rank's link.
	busFactor func(ranks float64) float64
	// wrong counts the wrong elements after a call whose src held p.input.
	wrong func(a *args[T], p pattern[T]) int
}

// collectives is the table of all that bench can measure. It is a function
// because a variable cannot be generic.
func collectives[T goccl.Number]() []collective[T] {
	return []collective[T]{
		{
			name:      "allreduce",
			call:      func(a *args[T]) error { return goccl.AllReduce(a.ctx, a.comm, a.dst, a.src, a.op) },
			hasData:   true,
			busFactor: func(n float64) float64 { return 2 * (n - 1) / n },
			wrong:     func(a *args[T], p pattern[T]) int { return mismatches(a.dst, p.result) },
		},
		{
			name: "barrier",
			call: func(a *args[T]) error { return a.comm.Barrier(a.ctx) },
		},
	}
}

// findCollective also knows spellings such as all_reduce and AllReduce.
func findCollective[T goccl.Number](name string) (collective[T], error) {
	plain := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
	for _, c := range collectives[T]() {
		if c.name == plain {
			return c, nil
		}
	}
	return collective[T]{}, fmt.Errorf("unknown collective %q; valid: %s", name, strings.Join(collectiveNames(), ", "))
}

func collectiveNames() []string {
	var names []string
	for _, c := range collectives[byte]() {
		names = append(names, c.name)
	}
	return names
}
