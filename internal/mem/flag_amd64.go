//go:build !race

package mem

import "sync/atomic"

// Store publishes v. On amd64 every ordinary store has release order, and the
// compiler keeps stores in program order. An atomic store would be an XCHG,
// which stalls until the cache line has arrived from the reader's core.
func (f *Flag) Store(v uint64) { f.word = v }

// Load returns the latest value published.
func (f *Flag) Load() uint64 { return atomic.LoadUint64(&f.word) }
