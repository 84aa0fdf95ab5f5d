// Package memtest checks that a test gives back what it took from the system.
package memtest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

// CheckLeaks fails a test that ends with goroutines, sockets or shared memory
// that it did not begin with. Call it first, in a test that is not parallel.
func CheckLeaks(t *testing.T) {
	goroutines, before := goleak.IgnoreCurrent(), slices.Concat(descriptors(), Mappings())
	t.Cleanup(func() {
		goleak.VerifyNone(t, goroutines)
		for _, held := range slices.Concat(descriptors(), Mappings()) {
			if !slices.Contains(before, held) {
				t.Errorf("leaked %s", held)
			}
		}
	})
}

// Mappings describes the regions that the process has mapped, on Linux.
func Mappings() []string {
	maps, _ := os.ReadFile("/proc/self/maps")
	return slices.DeleteFunc(strings.Split(string(maps), "\n"), func(line string) bool {
		return !strings.Contains(line, "/memfd:")
	})
}

// descriptors describes the open sockets and memfds, on Linux.
func descriptors() (list []string) {
	paths, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range paths {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") || strings.HasPrefix(target, "/memfd:") {
			list = append(list, path+" -> "+target)
		}
	}
	return list
}
