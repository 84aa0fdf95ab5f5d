package host

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// quota returns the tightest CPU limit on the process's group or above it.
func (m machine) quota() float64 {
	var tightest float64
	for _, dir := range m.cgroups("cpu") {
		quota, period, v2 := strings.Cut(m.read(dir+"/cpu.max"), " ")
		if !v2 {
			quota, period = m.read(dir+"/cpu.cfs_quota_us"), m.read(dir+"/cpu.cfs_period_us")
		}
		q, _ := strconv.ParseFloat(quota, 64) // "max" gives 0
		p, _ := strconv.ParseFloat(period, 64)
		if q > 0 && p > 0 && (tightest == 0 || q/p < tightest) {
			tightest = q / p
		}
	}
	return tightest
}

// freeMemory returns the least headroom of the machine and of every control
// group that contains the process.
func (m machine) freeMemory() uint64 {
	free := uint64(math.MaxUint64)
	info := m.table("proc/meminfo")
	if available, ok := info["MemAvailable"]; ok {
		free = (available + info["SwapFree"]) << 10
	}
	for _, dir := range m.cgroups("memory") {
		free = min(free, m.headroom(dir, memoryV2), m.headroom(dir, memoryV1))
	}
	return free
}

// memoryFiles names the memory controller's files in one cgroup version.
type memoryFiles struct {
	limit, usage string
	// reclaimable are the keys in memory.stat of what the kernel drops before
	// it kills. They leave out shared memory, which "file" and "cache" include.
	reclaimable []string
}

var (
	memoryV2 = memoryFiles{"memory.max", "memory.current", []string{"active_file", "inactive_file", "slab_reclaimable"}}
	memoryV1 = memoryFiles{"memory.limit_in_bytes", "memory.usage_in_bytes", []string{"total_active_file", "total_inactive_file"}}
)

// headroom returns one group's limit less its unreclaimable use.
func (m machine) headroom(dir string, files memoryFiles) uint64 {
	// Version 1 shows "no limit" as the last page boundary below 2⁶³.
	const unlimited = 1 << 62
	limit, ok := m.number(path.Join(dir, files.limit))
	if !ok || limit >= unlimited {
		return math.MaxUint64
	}
	used, _ := m.number(path.Join(dir, files.usage))
	stat := m.table(dir + "/memory.stat")
	for _, key := range files.reclaimable {
		used -= min(used, stat[key])
	}
	return limit - min(limit, used)
}

// cgroups returns the directories whose limits for controller apply to the
// process: its own group's, then those of the ancestors that it can see.
func (m machine) cgroups(controller string) []string {
	group, v1 := m.membership(controller)
	for line := range strings.Lines(m.read("proc/self/mountinfo")) {
		// ID PARENT DEVICE ROOT MOUNTPOINT ... - TYPE SOURCE OPTIONS
		before, after, _ := strings.Cut(line, " - ")
		mount, super := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(super) < 3 {
			continue
		}
		if v1 && (super[0] != "cgroup" || !listed(super[2], controller)) || !v1 && super[0] != "cgroup2" {
			continue
		}
		// A container may have only its own part of the hierarchy mounted.
		root, top := unescape.Replace(mount[3]), unescape.Replace(mount[4])
		below, ok := strings.CutPrefix(group+"/", strings.TrimSuffix(root, "/")+"/")
		if !ok || strings.HasPrefix(below, "../") {
			continue
		}
		var dirs []string
		for dir := path.Clean("/" + below); ; dir = path.Dir(dir) {
			dirs = append(dirs, path.Join(".", top, dir))
			if dir == "/" {
				return dirs
			}
		}
	}
	return nil
}

// membership returns the process's group for controller. On a machine that
// mounts both versions, a controller that version 1 has is absent from version 2.
func (m machine) membership(controller string) (group string, v1 bool) {
	for line := range strings.SplitSeq(m.read("proc/self/cgroup"), "\n") {
		fields := strings.SplitN(line, ":", 3) // ID:CONTROLLERS:GROUP
		switch {
		case len(fields) < 3:
		case listed(fields[1], controller):
			return fields[2], true
		case fields[1] == "":
			group = fields[2]
		}
	}
	return group, false
}

// unescape undoes the quoting of paths in mountinfo.
var unescape = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

func listed(commaSeparated, word string) bool {
	return slices.Contains(strings.Split(commaSeparated, ","), word)
}
