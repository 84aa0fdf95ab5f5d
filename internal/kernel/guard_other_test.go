//go:build !unix

package kernel

import "testing"

// guarded has no guard pages here, so only stray writes are caught.
func guarded(_ testing.TB, n int) []byte { return make([]byte, n) }
