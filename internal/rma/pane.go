package rma

import (
	"unsafe"

	"github.com/goccl/goccl/internal/kernel"
	"github.com/goccl/goccl/internal/mem"
)

// A pane is one rank's part of a window, as this process has mapped it.
type pane struct {
	*header
	data    []byte
	mapping *mem.Mapping // nil for this rank's own
}

// A header lies in shared memory, before the data.
type header struct {
	// asleep is set by a goroutine that is about to sleep on a signal here.
	asleep paddedWord
	// locks make reductions atomic. Each serves the stretches of its number, and
	// holds its holder's rank plus one.
	locks [numLocks]paddedWord
}

type paddedWord struct {
	mem.Word
	_ [120]byte
}

const (
	numLocks = 31
	stretch  = 64 << 10
)

var headerBytes = max(int(unsafe.Sizeof(header{})), mem.PageSize)

func newPane(region []byte, size int) *pane {
	return &pane{header: &mem.Typed[header](region, 1)[0], data: region[headerBytes:][:size:size]}
}

func (p *pane) words() []mem.Word { return mem.Typed[mem.Word](p.data, len(p.data)/8) }

// reduce has a rank fold src into the data at an offset. It returns how many bytes
// it did before it met a lock that is held, and by which rank or else -1.
func (p *pane) reduce(rank int, k *kernel.Kernel, offset int, src []byte) (done, holder int) {
	for done < len(src) {
		at := offset + done
		n, lock := min(len(src)-done, stretch-at%stretch), &p.locks[at/stretch%numLocks]
		if held := lock.Load(); held != 0 || !lock.CompareAndSwap(0, int64(rank)+1) {
			return done, int(held) - 1
		}
		fold(k, p.data[at:at+n], src[done:done+n])
		lock.Store(0)
		done += n
	}
	return done, -1
}

// fold combines src into dst. Avg gives the mean of the two.
func fold(k *kernel.Kernel, dst, src []byte) {
	for ; len(src) > 0; dst, src = dst[min(stretch, len(src)):], src[min(stretch, len(src)):] {
		n := min(stretch, len(src))
		k.Reduce([][]byte{dst[:n]}, [][]byte{dst[:n], src[:n]}, 2, 0)
	}
}

// signal changes a signal, and returns its old value and whether a sleeper must
// be woken. A sleeper sets its flag before its last look, and these atomics are
// sequentially consistent, so one of the two sees the other.
func (p *pane) signal(kind Kind, offset int, a, b int64) (old int64, wake bool) {
	switch word := &p.words()[offset/8]; kind {
	case Set:
		word.Store(a)
	case CompareAndSwap:
		for old = word.Load(); old == a && !word.CompareAndSwap(a, b); {
			old = word.Load()
		}
	default:
		old = word.Add(a) - a
	}
	return old, p.asleep.Load() != 0 && p.asleep.CompareAndSwap(1, 0)
}
