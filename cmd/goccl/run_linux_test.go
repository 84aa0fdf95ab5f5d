package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/goccl/goccl/internal/host"
)

func TestLongLinesStayWhole(t *testing.T) {
	requireTools(t, "head", "tr")
	const length = 3 << 20 // more than the launcher buffers
	script := fmt.Sprintf(`head -c %d /dev/zero | tr '\0' $GOCCL_RANK`, length)
	s := shellJob(t, script, "--prefix").start()
	s.ends(0, "")
	got := slices.Sorted(strings.Lines(text(s.log)))
	want := []string{"[0] " + strings.Repeat("0", length) + "\n", "[1] " + strings.Repeat("1", length) + "\n"}
	if !slices.Equal(got, want) {
		t.Errorf("the lines are not one from each rank; they begin %.10q", got)
	}
}

func TestBind(t *testing.T) {
	for name, level := range map[string]host.Level{"numa": host.Node, "cache": host.Cache, "core": host.Core} {
		t.Run(name, func(t *testing.T) {
			domains, err := host.Domains(level)
			if err != nil {
				shellJob(t, ":", "--bind", name).start().ends(1, err.Error())
				return
			}
			checkBinding(t, name, domains[0], domains[len(domains)/2])
		})
	}
	t.Run("none", func(t *testing.T) { checkBinding(t, "none", host.CPUs(), host.CPUs()) })
}

// checkBinding checks which CPUs each rank may use.
func checkBinding(t *testing.T, bind string, want ...[]int) {
	s := shellJob(t, `echo $GOCCL_RANK $$; exec sleep 600`, "--bind", bind).start()
	s.awaitOutput(len(want), "\n")
	for line := range strings.Lines(text(s.log)) {
		var rank, pid int
		_, err := fmt.Sscan(line, &rank, &pid)
		check(t, err)
		var set unix.CPUSet
		check(t, unix.SchedGetaffinity(pid, &set))
		if set.Count() != len(want[rank]) || slices.ContainsFunc(want[rank], func(cpu int) bool { return !set.IsSet(cpu) }) {
			t.Errorf("rank %d has CPU mask %x, want CPUs %v", rank, set, want[rank])
		}
	}
}

func TestKilledRankIsNamedBeforeItsPeers(t *testing.T) {
	const script = `echo $$ >pid$GOCCL_RANK; exec goccl bench barrier --iters 1000000000`
	s := newSession(t, "goccl", "run", "-n", "4", "sh", "-c", script).start()
	s.awaitOutput(1, "barrier, 4 ranks")
	var pid int
	_, err := fmt.Sscan(text(filepath.Join(s.Dir, "pid2")), &pid)
	check(t, err)
	check(t, unix.Kill(pid, unix.SIGKILL))
	s.ends(137, "goccl: rank 2 was killed by signal 9")
}

func TestManyRanksWithFewDescriptors(t *testing.T) {
	if testing.Short() {
		t.Skip("starts 256 processes")
	}
	// This binary may carry the race detector, which is too heavy for 256 copies.
	requireTools(t, "go")
	plain := filepath.Join(t.TempDir(), "goccl")
	if output, err := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-o", plain).CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	const script = `ulimit -n 1024 && exec "$0" run -n 256 -- "$0" bench allreduce -b 1K -e 1K -w 0 --iters 1`
	s := newSession(t, "sh", "-c", script, plain).start()
	s.ends(0, "allreduce, 256 ranks")
}
