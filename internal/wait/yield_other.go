//go:build !linux

package wait

import "runtime"

// yieldCore lets the goroutines run that move the links' bytes on this system.
func yieldCore() { runtime.Gosched() }

func leaveCore() {}

func takeSeat(int) {}
