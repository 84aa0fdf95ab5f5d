package wait

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// yieldCore lets another thread have the core. It keeps the goroutine's place,
// which runtime.Gosched can give away for a whole time slice.
func yieldCore() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// leaveCore moves this thread to another of its cores, if it has one.
func leaveCore() {
	moveTo(func(cores *unix.CPUSet, here int) { cores.Clear(here) })
}

// takeSeat moves this thread to its core, where a host's ranks are dealt in turn
// to the cores that it may use.
func takeSeat(seat int) {
	moveTo(func(cores *unix.CPUSet, _ int) {
		nth, left := seat%cores.Count(), cores.Count()
		for core, i := 0, 0; i < left; core++ {
			if cores.IsSet(core) {
				if i != nth {
					cores.Clear(core)
				}
				i++
			}
		}
	})
}

// moveTo moves this thread to one of the cores that narrow leaves, and then lets
// it use all that it could before.
func moveTo(narrow func(cores *unix.CPUSet, here int)) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	var here uint32
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&here)), 0, 0)
	wanted := allowed
	if narrow(&wanted, int(here)); !wanted.IsSet(int(here)) && unix.SchedSetaffinity(0, &wanted) == nil {
		_ = unix.SchedSetaffinity(0, &allowed)
	}
}
