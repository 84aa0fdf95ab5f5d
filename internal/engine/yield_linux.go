package engine

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// yieldCore lets another thread have the core. It keeps the goroutine's place,
// which runtime.Gosched can give away for a whole time slice.
func yieldCore() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// leaveCore moves this thread to another of the cores that it may use, if there
// is one, and leaves it free to use them all.
func leaveCore() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	var here uint32
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&here)), 0, 0)
	others := allowed
	if others.Clear(int(here)); unix.SchedSetaffinity(0, &others) == nil {
		_ = unix.SchedSetaffinity(0, &allowed)
	}
}
