package main

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// stubborn is a rank that ignores polite signals, as do its two grandchildren.
// One of them has left the rank's session and lost its parent.
const stubborn = `
	trap '' INT TERM HUP
	(setsid sh -c 'echo ready; exec sleep 600' &)
	sh -c 'echo ready; sleep 600; :'
	:`

func startStubborn(t *testing.T, flags ...string) *session {
	t.Helper()
	requireTools(t, "setsid")
	s := shellJob(t, stubborn, flags...).start()
	s.awaitOutput(4, "ready")
	return s
}

func TestNoOrphanAfterInterrupt(t *testing.T) {
	s := startStubborn(t, "--grace", "10ms")
	s.signal(syscall.SIGINT)
	s.ends(130, "killed the ranks that outlasted signal 2")
}

func TestNoOrphanAfterKill(t *testing.T) {
	s := startStubborn(t)
	s.signal(syscall.SIGKILL)
	s.awaitExtinction()
}

func TestNoOrphanAfterKillOfTheGroup(t *testing.T) {
	s := startStubborn(t)
	check(t, syscall.Kill(-s.Process.Pid, syscall.SIGKILL))
	s.awaitExtinction()
}

func TestNoOrphanAfterKillOfTheGuardian(t *testing.T) {
	s := startStubborn(t)
	for _, pid := range s.processes() {
		if text(proc(pid, "comm")) == "rank-guardian\n" {
			check(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	s.ends(1, "goccl: lost the guardian process")
}

func TestNoOrphanAfterSuccess(t *testing.T) {
	shellJob(t, `sleep 600 & echo done`).start().ends(0, "done\ndone\n")
}

func TestKillingEverythingLeavesNothing(t *testing.T) {
	s := newSession(t, "goccl", "bench", "allreduce", "-n", "2", "-b", "1M", "-e", "1M", "--alloc", "--iters", "1000000000").start()
	s.awaitOutput(1, "2 ranks over shm")
	s.await("a shared segment", func() bool { return len(s.segments()) > 0 })
	s.signalAll(syscall.SIGSTOP) // so that none can tidy up after another
	segments := s.segments()
	s.signalAll(syscall.SIGKILL)
	s.awaitExtinction()

	for _, segment := range segments {
		if !strings.HasPrefix(segment, "/memfd:") {
			t.Errorf("segment %s has a name that can outlive the job", segment)
		}
	}
	if left, err := os.ReadDir(s.Dir); err != nil || len(left) > 0 {
		t.Errorf("the working, home and temporary directory holds %v (%v)", left, err)
	}
}

var sharedMapping = regexp.MustCompile(`(?m)^\S+ rw-s \S+ \S+ \S+ +(.*)$`)

// segments names the writable memory that the session's processes share.
func (s *session) segments() (names []string) {
	for _, pid := range s.processes() {
		for _, match := range sharedMapping.FindAllStringSubmatch(text(proc(pid, "maps")), -1) {
			names = append(names, match[1])
		}
	}
	return names
}
