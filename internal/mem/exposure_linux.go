package mem

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Unshare closes an exposure's descriptor, once all peers have been given it.
func (r *Region) Unshare() {
	if !r.closed.Swap(true) {
		unix.Close(r.file)
	}
}

// Retire gives up an exposure's pages. Its addresses are never used again, and
// read as zero. Peers that have mapped it keep the pages.
func (r *Region) Retire() { blank(r.data) }

// Retire is Release for a mapping that a goroutine may still be using. Such a
// goroutine keeps m alive, and finds blank pages.
func (m *Mapping) Retire() {
	if m.leave() {
		blank(m.Bytes)
		runtime.AddCleanup(m, func(b []byte) { _ = unix.Munmap(b) }, m.Bytes)
	}
}

// blank puts private pages that take no memory in place of mapped ones. If that
// fails the old ones stay, which is as safe.
func blank(pages []byte) {
	const flags = unix.MAP_FIXED | unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	_, _ = unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), unix.PROT_READ|unix.PROT_WRITE, flags)
}
