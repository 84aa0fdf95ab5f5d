package mem

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// backing is a memfd whose size is sealed, so that no process that maps it can
// make another's access fault.
type backing = int

const sizeSeals = unix.F_SEAL_SHRINK | unix.F_SEAL_GROW | unix.F_SEAL_SEAL

// Fd returns the descriptor that a peer passes to [Map].
func (r *Region) Fd() int { return r.file }

func (r *Region) create(size int) (err error) {
	if r.file, err = unix.MemfdCreate("goccl", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING); err != nil {
		return err
	}
	if err = unix.Ftruncate(r.file, int64(size)); err == nil {
		_, err = unix.FcntlInt(uintptr(r.file), unix.F_ADD_SEALS, sizeSeals)
	}
	if err == nil {
		r.data, err = mapShared(r.file, size)
	}
	if err != nil {
		unix.Close(r.file)
	}
	return err
}

func mapShared(fd, size int) ([]byte, error) {
	return unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func (r *Region) destroy() {
	_ = unix.Munmap(r.data)
	unix.Close(r.file)
}

func (r *Region) commit(offset, size int) error {
	// An interrupted fallocate undoes its work, and the runtime's own signals
	// would interrupt a long one every time.
	const piece = 2 << 20
	for size > 0 {
		n := min(size, piece)
		switch err := unix.Fallocate(r.file, 0, int64(offset), int64(n)); {
		case err == nil:
			offset, size = offset+n, size-n
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
	return nil
}

// discard gives the pages back to the system. They read as zero afterwards.
func (s Span) discard() error {
	const punch = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
	return unix.Fallocate(s.Region.file, punch, int64(s.Offset()), int64(len(s.Bytes)))
}

// forget drops this process's private copies, and leaves the region's pages as
// they are: a stalled peer may yet read its result from them.
func (s Span) forget() error { return unix.Madvise(s.Bytes, unix.MADV_DONTNEED) }

// privatize replaces whole shared pages by private copies at the same address.
// The swap is one system call, so other readers never see a gap.
func privatize(pages []byte) error {
	size := uintptr(len(pages))
	private, err := unix.MmapPtr(-1, 0, nil, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return err
	}
	copy(unsafe.Slice((*byte)(private), size), pages)
	_, err = unix.MremapPtr(private, size, unsafe.Pointer(&pages[0]), size, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED)
	if err != nil {
		_ = unix.MunmapPtr(private, size)
	}
	return err
}
