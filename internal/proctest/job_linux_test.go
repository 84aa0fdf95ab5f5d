package proctest

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// ranks are the processes of a job, or some of them.
type ranks []*process

// newJob returns n ranks of this host that have joined a job. The settings are
// environment variables, as NAME=value.
func newJob(t testing.TB, n int, settings ...string) ranks {
	t.Helper()
	job := spawnJob(t, loopbackRoot(t), make([][]string, n), settings...)
	job.do(join)
	return job
}

// spawnJob starts a rank under each wrapper command. They have yet to join.
func spawnJob(t testing.TB, root string, wrappers [][]string, settings ...string) ranks {
	t.Helper()
	common := append([]string{fmt.Sprint("GOCCL_SIZE=", len(wrappers)), "GOCCL_ROOT=" + root, "GOCCL_SECRET=" + rand.Text()}, settings...)
	job := make(ranks, len(wrappers))
	for rank, wrapper := range wrappers {
		job[rank] = spawn(t, rank, wrapper, append(slices.Clone(common), fmt.Sprint("GOCCL_RANK=", rank)))
	}
	job.do(ready)
	return job
}

// loopbackRoot returns an address that the system gives to nobody else during
// the test. Rank 0 can bind it too, because this socket does not listen.
func loopbackRoot(t testing.TB) string {
	t.Helper()
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	t.Cleanup(func() { unix.Close(fd) })
	check(t, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
	check(t, unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := unix.Getsockname(fd)
	check(t, err)
	return fmt.Sprint("127.0.0.1:", bound.(*unix.SockaddrInet4).Port)
}

func (rs ranks) except(left ...int) ranks {
	return slices.DeleteFunc(slices.Clone(rs), func(p *process) bool { return slices.Contains(left, p.rank) })
}

// start returns once every rank has begun the step.
func (rs ranks) start(s step) (cs calls) {
	rs[0].t.Helper()
	for _, p := range rs {
		cs = append(cs, p.request(s))
	}
	for _, c := range cs {
		c.await(c.begun)
	}
	return cs
}

// do takes the ranks through steps that must succeed.
func (rs ranks) do(steps ...step) {
	rs[0].t.Helper()
	for _, s := range steps {
		rs.start(s).succeed()
	}
}

// overTransports runs a test for each transport, given as a setting.
func overTransports(t *testing.T, test func(t *testing.T, transport string)) {
	for _, name := range []string{"shm", "tcp"} {
		t.Run(name, func(t *testing.T) { test(t, "GOCCL_TRANSPORT="+name) })
	}
}

// unavailable skips a test for lack of a tool or privilege, except in CI.
func unavailable(t testing.TB, why any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func needTools(t testing.TB, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			unavailable(t, err)
		}
	}
}
