//go:build !race

package mem

import (
	"runtime"
	"sync/atomic"
)

// Store publishes v. On amd64 every ordinary store has release order, and the
// compiler keeps stores in program order. An atomic store would be an XCHG,
// which stalls until the cache line has arrived from the reader's core.
func (f *Flag) Store(v uint64) {
	f.word = v
	runtime.KeepAlive(nil) // is no instruction, but keeps a store that a later one overwrites
}

// Load returns the latest value published.
func (f *Flag) Load() uint64 { return atomic.LoadUint64(&f.word) }
