//go:build !purego

package mem

// Pause belongs between two looks at a flag. It leaves the core to a sibling
// thread, and spares it the undoing of speculative loads when the flag changes.
func Pause()
