package launch

import (
	"crypto/rand"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A spec is a checked Job without its streams, fit to send to another process.
type spec struct {
	Ranks     int
	Path      string
	Argv      []string
	CPUs      [][]int // by rank; nil leaves the ranks unbound
	KeepGoing bool
	Prefix    bool
	Grace     time.Duration
}

// environ makes up a secret for a job whose rank 0 will listen on port, and
// returns a function that gives each rank's environment.
func (s spec) environ(port int) func(rank int) []string {
	// Programs disagree on which of two entries with one name counts.
	shared := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GOCCL_RANK", "GOCCL_SIZE", "GOCCL_ROOT", "GOCCL_SECRET"}, name)
	})
	shared = append(shared,
		"GOCCL_SIZE="+strconv.Itoa(s.Ranks),
		"GOCCL_ROOT=127.0.0.1:"+strconv.Itoa(port),
		"GOCCL_SECRET="+rand.Text(),
	)
	return func(rank int) []string {
		return append(slices.Clip(shared), "GOCCL_RANK="+strconv.Itoa(rank))
	}
}

// prefix returns the text that begins each of rank's lines.
func (s spec) prefix(rank int) string {
	if !s.Prefix {
		return ""
	}
	return "[" + strconv.Itoa(rank) + "] "
}
