package mem

import "sync/atomic"

// A Word is an int64 in memory that processes share. Its operations are
// sequentially consistent.
type Word struct{ v atomic.Int64 }

// Load returns the value.
func (w *Word) Load() int64 {
	v := w.v.Load()
	acquired()
	return v
}

// Store sets the value.
func (w *Word) Store(v int64) {
	releasing()
	w.v.Store(v)
}

// Add returns the new value.
func (w *Word) Add(delta int64) int64 {
	releasing()
	v := w.v.Add(delta)
	acquired()
	return v
}

// CompareAndSwap reports whether the value was old, and so is now v.
func (w *Word) CompareAndSwap(old, v int64) bool {
	releasing()
	swapped := w.v.CompareAndSwap(old, v)
	acquired()
	return swapped
}
