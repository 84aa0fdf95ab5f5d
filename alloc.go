package goccl

import (
	"errors"
	"math"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/mem"
)

// Alloc returns n zeroed elements, starting on a page, that ranks of the same
// host can read and write without a copy. Any sub-slice serves as well. Alloc is
// not collective: each rank decides for itself whether to use such memory.
//
// The garbage collector does not manage the memory. It lives until [Free], even
// after the communicator is closed. T must hold no pointers.
func Alloc[T any](c *Comm, n int) ([]T, error) {
	size := mem.SizeOf[T]()
	switch _, f := elementOf[T](); {
	case !c.valid():
		return nil, opError("Alloc", errNilComm)
	case c.closed.Load():
		return nil, opError("Alloc", ErrClosed)
	case f != nil:
		return nil, opError("Alloc", f)
	case n < 0 || size > 0 && n > math.MaxInt/size:
		return nil, opError("Alloc", fault.Invalidf("%d elements of %d bytes is no valid size", n, size))
	case n == 0 || size == 0:
		return make([]T, n), nil
	}
	bytes, err := mem.Alloc(n * size)
	if err != nil {
		return nil, opError("Alloc", err)
	}
	return mem.Typed[T](bytes, n), nil
}

// Free releases memory from [Alloc], given a slice that starts where it does.
// No part of it may be used afterwards, nor be in use by a call.
func Free[T any](c *Comm, buf []T) error {
	if !c.valid() {
		return opError("Free", errNilComm)
	}
	bytes := mem.Bytes(buf[:cap(buf)])
	if len(bytes) == 0 {
		return nil
	}
	err := mem.Free(bytes)
	if errors.Is(err, mem.ErrNotAllocated) {
		err = fault.Invalidf("%w", err)
	}
	if err != nil {
		return opError("Free", err)
	}
	return nil
}
