//go:build race

package mem

import "sync/atomic"

// The race detector ignores atomics on mapped memory, so it would miss the
// order that a call sets up between the goroutines of Local. This word, which
// it does watch, repeats that order.
var witness atomic.Uint64

func releasing() { witness.Add(1) }

func acquired() { witness.Load() }

// Store publishes v.
func (f *Flag) Store(v uint64) {
	releasing()
	atomic.StoreUint64(&f.word, v)
}

// Load returns the latest value published.
func (f *Flag) Load() uint64 {
	v := atomic.LoadUint64(&f.word)
	acquired()
	return v
}
