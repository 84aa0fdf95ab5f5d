package plan

import "math/bits"

// NumClasses is the number of size classes. There are two per power of two, and
// one choice of algorithm serves a whole class.
const NumClasses = 128

// ClassOf returns the class of a size.
func ClassOf(bytes int) int { return 2*fineBits(bytes) + bytes>>fineBits(bytes) }

// leastInClass returns the size that stands for all of its class.
func leastInClass(bytes int) int { return bytes >> fineBits(bytes) << fineBits(bytes) }

// fineBits returns how many low bits of a size do not count toward its class.
func fineBits(bytes int) int { return max(bits.Len(uint(bytes))-2, 0) }
