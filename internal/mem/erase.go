package mem

import "unsafe"

// The functions here view slices of a type without pointers as bytes, and back.

// Bytes returns the memory of s.
func Bytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*SizeOf[T]())
}

// Typed returns the first n elements in b, which must be aligned for T.
func Typed[T any](b []byte, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b[:n*SizeOf[T]()]))), n)
}

// SizeOf returns the size of a T in bytes.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// Parts is a list of slices whose type has been erased, without a copy.
type Parts struct {
	list []part
	size int
}

// part has the layout of every slice.
type part struct {
	data     *byte
	len, cap int
}

// PartsOf returns a view of list.
func PartsOf[T any](list [][]T) Parts {
	return Parts{unsafe.Slice((*part)(unsafe.Pointer(unsafe.SliceData(list))), len(list)), SizeOf[T]()}
}

// Len returns the number of slices.
func (p Parts) Len() int { return len(p.list) }

// At returns the memory of slice i.
func (p Parts) At(i int) []byte { return unsafe.Slice(p.list[i].data, p.list[i].len*p.size) }
