package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait, so that a hang fails with the job's output.
const patience = 2 * time.Minute

// A session is one command and everything that it starts. Those processes are
// known by their working directory, which is theirs alone.
type session struct {
	*exec.Cmd
	t   *testing.T
	log string // the file that takes standard output and error
}

// newSession prepares a command, whose processes end with the test.
func newSession(t *testing.T, argv ...string) *session {
	t.Helper()
	requireTools(t, "sh", "sleep")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)

	s := &session{exec.Command(argv[0], argv[1:]...), t, log.Name()}
	s.Dir, s.Stdout, s.Stderr = dir, log, log
	s.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE")}
	s.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	t.Cleanup(func() {
		s.signalAll(syscall.SIGKILL)
		_ = s.Wait() // most tests have waited already
		log.Close()
	})
	return s
}

// shellJob prepares a job of two ranks that run script. Unless flags say
// otherwise, they have longer to end than any test waits.
func shellJob(t *testing.T, script string, flags ...string) *session {
	t.Helper()
	argv := append([]string{"goccl", "run", "-n", "2", "--grace", "1h"}, flags...)
	return newSession(t, append(argv, "sh", "-c", script)...)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *session) start() *session {
	s.t.Helper()
	check(s.t, s.Start())
	return s
}

// signal signals the command alone.
func (s *session) signal(sig syscall.Signal) {
	s.t.Helper()
	check(s.t, s.Process.Signal(sig))
}

func (s *session) signalAll(sig syscall.Signal) {
	for _, pid := range s.processes() {
		_ = syscall.Kill(pid, sig) // it may have just ended
	}
}

// processes returns the session's living processes.
func (s *session) processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if cwd, _ := os.Readlink(proc(pid, "cwd")); cwd == s.Dir {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func proc(pid int, name string) string { return filepath.Join("/proc", strconv.Itoa(pid), name) }

// text returns what a file holds, or "" if it is gone.
func text(name string) string {
	data, _ := os.ReadFile(name)
	return string(data)
}

func (s *session) await(what string, happened func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s; output:\n%.2000s", what, text(s.log))
		}
	}
}

// awaitOutput waits until want has been printed n times.
func (s *session) awaitOutput(n int, want string) {
	s.t.Helper()
	s.await(strconv.Quote(want), func() bool { return strings.Count(text(s.log), want) >= n })
}

func (s *session) awaitExtinction() {
	s.t.Helper()
	s.await("every process to end", func() bool { return len(s.processes()) == 0 })
}

// ends checks that the command exits with status, has printed want, and leaves
// no process behind.
func (s *session) ends(status int, want string) {
	s.t.Helper()
	defer time.AfterFunc(patience, func() { s.signalAll(syscall.SIGKILL) }).Stop()
	err := s.Wait()
	if output := text(s.log); s.ProcessState.ExitCode() != status || !strings.Contains(output, want) {
		s.t.Fatalf("got %v, want status %d and %q; output:\n%.2000s", err, status, want, output)
	}
	if left := s.processes(); len(left) > 0 {
		s.t.Fatalf("processes %v outlived the command", left)
	}
}
