package launch

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/goccl/goccl/internal/host"
)

// Bind says what each rank is confined to. A *Bind is a pflag.Value.
type Bind int

// The bindings. All but BindNone need Linux.
const (
	BindNone  Bind = iota // any of the launcher's CPUs
	BindNUMA              // one NUMA node
	BindCache             // the CPUs under one last-level cache
	BindCore              // one physical core
)

// BindUsage is the help text for a flag that sets a Bind.
const BindUsage = "confine each rank to one domain: numa, cache, core or none"

var (
	bindNames  = []string{BindNone: "none", BindNUMA: "numa", BindCache: "cache", BindCore: "core"}
	bindLevels = []host.Level{BindNUMA: host.Node, BindCache: host.Cache, BindCore: host.Core}
)

func (b Bind) String() string { return bindNames[b] }

// Type names the flag's argument in help.
func (Bind) Type() string { return "domain" }

// Set parses a flag's argument.
func (b *Bind) Set(name string) error {
	i := slices.Index(bindNames, name)
	if i < 0 {
		return errors.New("valid values are numa, cache, core and none")
	}
	*b = Bind(i)
	return nil
}

// place returns the CPUs of each rank, or nil for no binding.
func (b Bind) place(ranks int) ([][]int, error) {
	if b == BindNone {
		return nil, nil
	}
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("not supported on %s", runtime.GOOS)
	}
	domains, err := host.Domains(bindLevels[b])
	if err != nil {
		return nil, err
	}
	return spread(ranks, domains), nil
}

// spread gives each rank a domain, evenly and in order. Ranks that must share
// one are neighbours, which in most algorithms exchange the most.
func spread(ranks int, domains [][]int) [][]int {
	cpus := make([][]int, ranks)
	for rank := range cpus {
		cpus[rank] = domains[rank*len(domains)/ranks]
	}
	return cpus
}
