package host

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"testing/fstest"
)

// files maps the names of a pretend machine's files to their text.
type files map[string]string

func (f files) machine() machine {
	root := fstest.MapFS{}
	for name, text := range f {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return machine{root}
}

const (
	mountV2 = "30 25 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw"
	// Both versions, as in a container that sees only its part of version 1.
	mountsV1 = `30 25 0:26 / /cg/unified rw - cgroup2 cgroup2 rw
31 25 0:27 /pod /cg/cpuset ro - cgroup cgroup rw,cpuset
32 25 0:28 /po /elsewhere ro - cgroup cgroup rw,cpu,cpuacct
33 25 0:28 /pod /cg/cpu\040time ro - cgroup cgroup rw,cpu,cpuacct
34 25 0:29 /pod /cg/memory ro - cgroup cgroup rw,memory`
	groupsV1 = "5:cpuset:/pod\n4:cpu,cpuacct:/pod/a\n3:memory:/pod\n0::/"
	meminfo  = "MemTotal: 100 kB\nMemAvailable: 8 kB\nSwapFree: 2 kB"
)

func TestQuota(t *testing.T) {
	for name, tt := range map[string]struct {
		files files
		want  float64
	}{
		"no files": {},
		"v2 unlimited": {files{
			"proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/a",
			"cg/a/cpu.max": "max 100000",
		}, 0},
		"v2 ancestor is tighter": {files{
			"proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/a/b/c",
			"cg/a/cpu.max": "150000 100000", "cg/a/b/cpu.max": "max 100000", "cg/a/b/c/cpu.max": "400000 100000",
		}, 1.5},
		"v2 namespace": {files{
			"proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/",
			"cg/cpu.max": "50000 100000",
		}, 0.5},
		"v2 outside the namespace": {files{
			"proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/../other",
			"cg/cpu.max": "50000 100000",
		}, 0},
		"v1": {files{
			"proc/self/mountinfo": mountsV1, "proc/self/cgroup": groupsV1,
			"cg/cpu time/cpu.cfs_quota_us": "200000", "cg/cpu time/cpu.cfs_period_us": "100000",
			"cg/cpu time/a/cpu.cfs_quota_us": "-1", "cg/cpu time/a/cpu.cfs_period_us": "100000",
		}, 2},
	} {
		if got := tt.files.machine().quota(); got != tt.want {
			t.Errorf("%s: quota is %v, want %v", name, got, tt.want)
		}
	}
}

func TestFreeMemory(t *testing.T) {
	for name, tt := range map[string]struct {
		files files
		want  uint64
	}{
		"no files":        {nil, math.MaxUint64},
		"memory and swap": {files{"proc/meminfo": meminfo}, 10 << 10},
		"v2 ancestor is fuller": {files{
			"proc/meminfo": meminfo, "proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/a/b",
			"cg/a/b/memory.max": "2000", "cg/a/b/memory.current": "100",
			"cg/a/memory.max": "5000", "cg/a/memory.current": "4900",
			"cg/a/memory.stat": "file 3000\nshmem 2700\nactive_file 100\ninactive_file 200\nslab_reclaimable 50",
		}, 450},
		"v2 over its limit": {files{
			"proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/",
			"cg/memory.max": "100", "cg/memory.current": "200",
		}, 0},
		"v2 roomier than the machine": {files{
			"proc/meminfo": meminfo, "proc/self/mountinfo": mountV2, "proc/self/cgroup": "0::/",
			"cg/memory.max": "1000000",
		}, 10 << 10},
		"v1": {files{
			"proc/meminfo": meminfo, "proc/self/mountinfo": mountsV1, "proc/self/cgroup": groupsV1,
			"cg/memory/memory.limit_in_bytes": "1000", "cg/memory/memory.usage_in_bytes": "900",
			"cg/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 300",
		}, 400},
		"v1 unlimited": {files{
			"proc/self/mountinfo": mountsV1, "proc/self/cgroup": groupsV1,
			"cg/memory/memory.limit_in_bytes": "9223372036854771712",
		}, math.MaxUint64},
	} {
		if got := tt.files.machine().freeMemory(); got != tt.want {
			t.Errorf("%s: %d bytes free, want %d", name, got, tt.want)
		}
	}
}

// twoSockets has 2 nodes of 2 caches of 2 cores of 2 threads, numbered so that
// consecutive CPUs are as far apart as they can be.
func twoSockets() machine {
	f := files{
		"sys/devices/system/node/node0/cpulist": "0,2,4,6,8,10,12,14",
		"sys/devices/system/node/node1/cpulist": "1,3,5,7,9,11,13,15",
	}
	for cpu := range 16 {
		dir, cache, core := cpuDir(cpu), cpu%4, cpu%8
		f[fmt.Sprintf("%s/node%d", dir, cpu%2)] = ""
		f[dir+"/topology/thread_siblings_list"] = fmt.Sprintf("%d,%d", core, core+8)
		f[dir+"/cache/index0/level"] = "1"
		f[dir+"/cache/index0/size"] = "32K"
		f[dir+"/cache/index1/level"] = "3"
		f[dir+"/cache/index1/size"] = "8192K"
		f[dir+"/cache/index1/shared_cpu_list"] = fmt.Sprintf("%d,%d,%d,%d", cache, cache+4, cache+8, cache+12)
	}
	return f.machine()
}

func TestDomains(t *testing.T) {
	allowed := []int{0, 1, 2, 3, 4, 8, 13}
	for level, want := range map[Level][][]int{
		Node:  {{0, 2, 4, 8}, {1, 3, 13}},
		Cache: {{0, 4, 8}, {2}, {1, 13}, {3}},
		Core:  {{0, 8}, {4}, {2}, {1}, {13}, {3}},
	} {
		if got, err := twoSockets().domains(level, allowed); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("by %v: got %v, %v; want %v", level, got, err, want)
		}
	}
}

func TestDomainsWithoutTopology(t *testing.T) {
	m := files{"sys/devices/system/cpu/online": "0-2,5"}.machine()
	want := [][]int{{1, 2, 5}}
	if got, err := m.domains(Node, want[0]); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("by node: got %v, %v; want %v", got, err, want)
	}
	if got, err := m.domains(Cache, want[0]); err == nil {
		t.Errorf("by cache: got %v, want an error", got)
	}
}

func TestCacheBytes(t *testing.T) {
	if got := twoSockets().cacheBytes(3); got != 8<<20 {
		t.Errorf("got %d, want 8 MiB", got)
	}
	if got := (machine{}).cacheBytes(0); got != defaultCacheBytes {
		t.Errorf("without files: got %d, want the default", got)
	}
}

func TestThisMachine(t *testing.T) {
	if cpus := CPUs(); len(cpus) != runtime.NumCPU() || !slices.IsSorted(cpus) {
		t.Errorf("CPUs() = %v, want %d in ascending order", cpus, runtime.NumCPU())
	}
	if quota, cache, free := Quota(), CacheBytes(), FreeMemory(); quota < 0 || cache <= 0 || free == 0 {
		t.Errorf("quota %v, cache %d, free memory %d", quota, cache, free)
	}
}
