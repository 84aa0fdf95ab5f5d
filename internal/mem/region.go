// Package mem manages the memory that peers can reach: the heap behind Alloc,
// and the arena from which a communicator takes its staging and mailboxes.
package mem

import (
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"github.com/goccl/goccl/internal/host"
)

// PageSize is the unit in which memory is shared.
var PageSize = os.Getpagesize()

var lastRegionID atomic.Uint64

// A Region is a stretch of memory that can be handed to a peer on this host.
// Its pages take up room only once committed, and must not be touched before.
type Region struct {
	ID uint64 // unique in this process, and never zero

	data   []byte
	file   backing
	closed atomic.Bool
}

func newRegion(size int) (*Region, error) {
	r := &Region{ID: lastRegionID.Add(1)}
	if err := r.create(roundUp(size, PageSize)); err != nil {
		return nil, fmt.Errorf("creating %d bytes of shared memory: %w", size, err)
	}
	return r, nil
}

// Closed reports whether the region is gone, so that peers may unmap it.
func (r *Region) Closed() bool { return r.closed.Load() }

func (r *Region) close() {
	if !r.closed.Swap(true) {
		r.destroy()
	}
}

// A Span is a slice together with the region that holds it.
type Span struct {
	Bytes  []byte
	Region *Region // nil for private memory
}

// Offset returns the span's place in its region.
func (s Span) Offset() int { return int(address(s.Bytes) - address(s.Region.data)) }

// Slice returns the part of the span from lo to hi.
func (s Span) Slice(lo, hi int) Span { return Span{s.Bytes[lo:hi:hi], s.Region} }

// Commit backs the span with real pages, so that a shortage of memory is an
// error here and not a signal at the first store.
func (s Span) Commit() error {
	// The kernel would rather kill a process than refuse it shared memory.
	const worthAsking = 4 << 20
	if len(s.Bytes) >= worthAsking {
		if err := checkFree(len(s.Bytes)); err != nil {
			return err
		}
	}
	if err := s.Region.commit(s.Offset(), len(s.Bytes)); err != nil {
		return fmt.Errorf("committing %d bytes of shared memory: %w", len(s.Bytes), err)
	}
	return nil
}

func checkFree(size int) error {
	if free := host.FreeMemory(); uint64(size) > free {
		return fmt.Errorf("out of memory: %d bytes wanted, %d available", size, free)
	}
	return nil
}

// Same reports whether two slices start at the same address.
func Same(a, b []byte) bool { return address(a) == address(b) }

// Overlap reports whether two slices share a byte.
func Overlap(a, b []byte) bool {
	return len(a) > 0 && len(b) > 0 && address(a) < end(b) && address(b) < end(a)
}

// Within reports whether every byte of inner is a byte of outer.
func Within(inner, outer []byte) bool {
	return address(inner) >= address(outer) && end(inner) <= end(outer)
}

// address is for comparisons only; its result never becomes a pointer again.
func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

func end(b []byte) uintptr { return address(b) + uintptr(len(b)) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
