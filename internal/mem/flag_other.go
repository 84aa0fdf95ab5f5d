//go:build !amd64 && !race

package mem

import "sync/atomic"

// Store publishes v. On arm64 this is STLR and Load is LDAR: no earlier access
// of the writer moves below the one, and no later access of the reader moves
// above the other, across processes as within one.
func (f *Flag) Store(v uint64) { atomic.StoreUint64(&f.word, v) }

// Load returns the latest value published.
func (f *Flag) Load() uint64 { return atomic.LoadUint64(&f.word) }
