//go:build !amd64 || purego

package mem

// Pause belongs between two looks at a flag. Here it does nothing.
func Pause() {}
