package engine

import "golang.org/x/sys/unix"

// yieldCore lets another thread have the core. It keeps the goroutine's place,
// which runtime.Gosched can give away for a whole time slice.
func yieldCore() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
