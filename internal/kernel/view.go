package kernel

import "unsafe"

// The casts in this file are sound because a number holds no pointer and any
// bit pattern is one of its values.

func sizeOf[T number]() int { return int(unsafe.Sizeof(T(0))) }

// bytesOf returns the memory of s.
func bytesOf[T number](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

// view returns the first len(spare) elements of b for reading: in place if they
// are aligned, or else copied into spare, since some CPUs trap on misalignment.
func view[T number](b []byte, spare []T) []T {
	b = b[:len(spare)*sizeOf[T]()]
	if p := unsafe.Pointer(unsafe.SliceData(b)); uintptr(p)%unsafe.Alignof(T(0)) == 0 {
		return unsafe.Slice((*T)(p), len(spare))
	}
	copy(bytesOf(spare), b)
	return spare
}
