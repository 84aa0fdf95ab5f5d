package kernel

import "math"

// The portable twin works a block at a time: it folds each source into an
// accumulator on the stack, then copies that to each destination. So a dst may
// be a src, and the choice of operation stays outside the inner loops. Every
// call is static, which keeps the caller's slices from escaping to the heap.

// blockLen is the number of elements in a block. It is even, so that a block
// holds whole complex numbers, and small, because each call zeroes two blocks.
const blockLen = 128

func reducePortable(typ, op uint8, dsts, srcs [][]byte, divisor, _ int) {
	k := Kernel{Type(typ), Op(op)}
	if k.op != Avg {
		divisor = 1
	}
	if k.op >= And && len(dsts[0])%8 == 0 {
		k.typ = Uint64 // Bitwise operations do not care where elements end.
	}
	switch k.typ {
	case Int8:
		reduceIntegers[int8](k.op, dsts, srcs, divisor)
	case Int16:
		reduceIntegers[int16](k.op, dsts, srcs, divisor)
	case Int32:
		reduceIntegers[int32](k.op, dsts, srcs, divisor)
	case Int64:
		reduceIntegers[int64](k.op, dsts, srcs, divisor)
	case Uint8:
		reduceIntegers[uint8](k.op, dsts, srcs, divisor)
	case Uint16:
		reduceIntegers[uint16](k.op, dsts, srcs, divisor)
	case Uint32:
		reduceIntegers[uint32](k.op, dsts, srcs, divisor)
	case Uint64:
		reduceIntegers[uint64](k.op, dsts, srcs, divisor)
	case Float16, BFloat16:
		reduceHalves(k, dsts, srcs, divisor)
	case Float32, Complex64:
		reduceFloats(k, dsts, srcs, divisor, math.Float32frombits(nanFloat32))
	case Float64, Complex128:
		reduceFloats(k, dsts, srcs, divisor, math.Float64frombits(nanFloat64))
	}
}

func broadcastPortable(dsts [][]byte, src []byte) {
	for _, dst := range dsts {
		copy(dst, src)
	}
}

func reduceIntegers[T integer](op Op, dsts, srcs [][]byte, divisor int) {
	var block, spare [blockLen]T
	size := sizeOf[T]()
	for off, n := 0, len(dsts[0]); off < n; off += blockLen * size {
		acc := block[:min(blockLen, (n-off)/size)]
		copy(bytesOf(acc), srcs[0][off:])
		for _, src := range srcs[1:] {
			foldIntegers(op, acc, view(src[off:], spare[:len(acc)]))
		}
		divideIntegers(acc, divisor)
		store(dsts, off, bytesOf(acc))
	}
}

func reduceFloats[T float](k Kernel, dsts, srcs [][]byte, divisor int, nan T) {
	var block, spare [blockLen]T
	size := sizeOf[T]()
	for off, n := 0, len(dsts[0]); off < n; off += blockLen * size {
		acc := block[:min(blockLen, (n-off)/size)]
		copy(bytesOf(acc), srcs[0][off:])
		for _, src := range srcs[1:] {
			x := view(src[off:], spare[:len(acc)])
			if k.op == Prod && k.typ >= Complex64 {
				multiplyComplex(acc, x)
			} else {
				fold(k.op, acc, x)
			}
		}
		divideFloats(acc, divisor)
		for i, v := range acc {
			if isNaN(v) {
				acc[i] = nan
			}
		}
		store(dsts, off, bytesOf(acc))
	}
}

func reduceHalves(k Kernel, dsts, srcs [][]byte, divisor int) {
	var block, wide [blockLen]float32
	var spare [blockLen]uint16
	for off, n := 0, len(dsts[0]); off < n; off += blockLen * 2 {
		count := min(blockLen, (n-off)/2)
		acc, x, halves := block[:count], wide[:count], spare[:count]
		widen(k.typ, acc, view(srcs[0][off:], halves))
		for _, src := range srcs[1:] {
			widen(k.typ, x, view(src[off:], halves))
			fold(k.op, acc, x)
		}
		divideFloats(acc, divisor)
		narrow(k.typ, halves, acc)
		store(dsts, off, bytesOf(halves))
	}
}

func store(dsts [][]byte, off int, block []byte) {
	for _, dst := range dsts {
		copy(dst[off:], block)
	}
}
