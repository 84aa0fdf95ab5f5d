package host

import (
	"os"

	"golang.org/x/sys/unix"
)

var this = machine{os.DirFS("/")}

// maxCPUs is the most that a Linux kernel can be configured for.
const maxCPUs = 8192

// affinity returns the main thread's mask. The calling thread's would depend on
// where the goroutine happens to run.
func affinity() []int {
	set := unix.NewCPUSet(maxCPUs)
	if unix.SchedGetaffinityDynamic(os.Getpid(), set) != nil {
		return nil
	}
	count := set.Count()
	cpus := make([]int, 0, count)
	for cpu := 0; len(cpus) < count; cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
