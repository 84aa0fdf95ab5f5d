package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// buffers returns aligned slices of ordinary values, staggered so that they do
// not all compete for the same cache sets.
func buffers(b *testing.B, t Type, count, n int) [][]byte {
	all := make([][]byte, count)
	for i := range all {
		all[i] = guarded(b, n+i*320)[i*320:][:n]
		copy(all[i], scalarOf(t).random(rand.New(rand.NewPCG(1, uint64(i))), n, 1<<28))
	}
	return all
}

func benchmarkReduce(b *testing.B, k *Kernel, srcs, dsts, n int) {
	b.Run(fmt.Sprintf("%v/%v/%dto%d/%d", k.typ, k.op, srcs, dsts, n), func(b *testing.B) {
		all := buffers(b, k.typ, dsts+srcs, n)
		b.SetBytes(int64(n))
		for b.Loop() {
			k.Reduce(all[:dsts], all[dsts:], srcs, 0)
		}
	})
}

func BenchmarkShapes(b *testing.B) {
	for _, n := range []int{8, 64, 1 << 10, 16 << 10, 256 << 10} {
		for _, shape := range [][2]int{{2, 1}, {2, 2}, {4, 4}, {8, 2}} {
			benchmarkReduce(b, For(Float32, Sum), shape[0], shape[1], n)
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	for k := range allKernels() {
		benchmarkReduce(b, k, 2, 1, 64<<10)
	}
}

func BenchmarkCopy(b *testing.B) {
	for _, n := range []int{8, 64, 256, 1 << 10, 2 << 10, 16 << 10, 128 << 10, 1 << 20} {
		all := buffers(b, Uint8, 2, n)
		run := func(name string, f func()) {
			b.Run(fmt.Sprintf("%d/%s", n, name), func(b *testing.B) {
				b.SetBytes(int64(n))
				for b.Loop() {
					f()
				}
			})
		}
		run("builtin", func() { copy(all[0], all[1]) })
		run("cached", func() { Copy(all[:1], all[1], 0) })
		run("streamed", func() { Copy(all[:1], all[1], 1) })
	}
}
