package host

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A Level is a kind of resource that CPUs share.
type Level int

// The levels, widest first.
const (
	Node  Level = iota // a NUMA node
	Cache              // a last-level cache
	Core               // a physical core; its CPUs are its hardware threads
)

func (l Level) String() string {
	return [...]string{"NUMA node", "last-level cache", "core"}[l]
}

const defaultCacheBytes = 16 << 20

func cpuDir(cpu int) string { return "sys/devices/system/cpu/cpu" + strconv.Itoa(cpu) }

func (m machine) cacheBytes(cpu int) int {
	size, ok := strings.CutSuffix(m.read(m.lastCache(cpu)+"/size"), "K")
	kib, err := strconv.Atoi(size)
	if !ok || err != nil || kib <= 0 {
		return defaultCacheBytes
	}
	return kib << 10
}

// lastCache returns the directory that describes cpu's outermost data cache.
func (m machine) lastCache(cpu int) string {
	var last string
	var outermost uint64
	for _, dir := range m.glob(cpuDir(cpu) + "/cache/index*") {
		if level, _ := m.number(dir + "/level"); level > outermost && m.read(dir+"/type") != "Instruction" {
			last, outermost = dir, level
		}
	}
	return last
}

// domains groups cpus, which must be ascending, by what they share at level.
func (m machine) domains(level Level, cpus []int) ([][]int, error) {
	// Each map names a CPU's domain by the lowest CPU in it.
	var names [Core + 1]map[int]int
	for l := range level + 1 {
		names[l] = make(map[int]int)
		for _, cpu := range cpus {
			if _, known := names[l][cpu]; known {
				continue
			}
			sharers := m.sharers(l, cpu)
			for _, sharer := range sharers {
				names[l][sharer] = sharers[0]
			}
		}
	}

	var groups [][]int
	index := make(map[int]int)
	for _, cpu := range cpus {
		name, known := names[level][cpu]
		if !known {
			return nil, fmt.Errorf("this system does not say which %v CPU %d belongs to", level, cpu)
		}
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], cpu)
	}
	// Firmware may number CPUs alternately across sockets, so the order of the
	// numbers is not the order of the hardware.
	slices.SortStableFunc(groups, func(a, b []int) int {
		return cmp.Or(names[Node][a[0]]-names[Node][b[0]], names[Cache][a[0]]-names[Cache][b[0]])
	})
	return groups, nil
}

// sharers returns the CPUs that share level with cpu, itself included.
func (m machine) sharers(level Level, cpu int) []int {
	var list string
	switch level {
	case Node:
		if links := m.glob(cpuDir(cpu) + "/node[0-9]*"); len(links) > 0 {
			list = "sys/devices/system/node/" + path.Base(links[0]) + "/cpulist"
		} else {
			list = "sys/devices/system/cpu/online" // a kernel without NUMA has one node
		}
	case Cache:
		list = m.lastCache(cpu) + "/shared_cpu_list"
	case Core:
		list = cpuDir(cpu) + "/topology/thread_siblings_list"
	}
	return parseList(m.read(list))
}

// parseList expands a CPU list such as "0-3,8". A malformed one gives nil.
func parseList(list string) []int {
	var cpus []int
	for span := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, err := strconv.ParseUint(from, 10, 16)
		if err != nil {
			return nil
		}
		last, err := strconv.ParseUint(cmp.Or(to, from), 10, 16)
		if err != nil {
			return nil
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, int(cpu))
		}
	}
	return cpus
}
