package rma

import (
	"sync"
	"sync/atomic"
)

// A dormitory wakes all its sleepers at once, and each looks whether it was meant.
type dormitory struct {
	sleepers atomic.Int32
	mu       sync.Mutex
	dawn     chan struct{}
}

// morning returns a channel that the next wakeAll closes.
func (d *dormitory) morning() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dawn == nil {
		d.dawn = make(chan struct{})
	}
	return d.dawn
}

func (d *dormitory) wakeAll() {
	if d.sleepers.Load() == 0 {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dawn != nil {
		close(d.dawn)
		d.dawn = nil
	}
}
