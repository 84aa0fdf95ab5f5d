package main

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// idle ends a rank's script. Traps still run, because wait lets them.
const idle = `echo ready; while :; do sleep 0.05 & wait; done`

func TestSignalsAreForwarded(t *testing.T) {
	for _, sig := range []syscall.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2} {
		t.Run(unix.SignalName(sig), func(t *testing.T) {
			if sig == unix.SIGHUP && signal.Ignored(sig) {
				t.Skip("running under nohup")
			}
			s := shellJob(t, fmt.Sprintf(`trap 'echo caught; exit 0' %d; %s`, sig, idle)).start()
			s.awaitOutput(2, "ready")
			s.signal(sig)
			s.awaitOutput(2, "caught")
			s.ends(0, "")
		})
	}
}

func TestNohupReachesTheRanks(t *testing.T) {
	s := newSession(t, "sh", "-c", `trap '' HUP; exec goccl run -n 1 sh -c 'kill -HUP $$; echo alive'`)
	s.start().ends(0, "alive")
}

func TestDeafRanksAreKilled(t *testing.T) {
	s := shellJob(t, `trap '' TERM; `+idle, "--grace", "10ms").start()
	s.awaitOutput(2, "ready")
	s.signal(unix.SIGTERM)
	s.ends(143, "goccl: killed the ranks that outlasted signal 15")
}

func TestSuspendAndResume(t *testing.T) {
	s := shellJob(t, `echo ready; exec sleep 600`).start()
	stopped := func() (n int) {
		for _, pid := range s.processes() {
			n += strings.Count(text(proc(pid, "status")), "T (stopped)")
		}
		return n
	}
	s.awaitOutput(2, "ready")
	s.signal(unix.SIGTSTP)
	s.await("the launcher and both ranks to stop", func() bool { return stopped() == 3 })
	s.signal(unix.SIGCONT)
	s.await("them to resume", func() bool { return stopped() == 0 })
	s.signal(unix.SIGTERM)
	s.ends(143, "was killed by signal 15")
}

func TestTerminalInputAndCtrlC(t *testing.T) {
	// The inner shell stands for the program behind "go run".
	s := shellJob(t, `read word; sh -c "echo heard $word.; exec sleep 600"; echo carried on`)
	keyboard := s.attachTerminal()
	s.start()
	fmt.Fprintln(keyboard, "hello")
	s.awaitOutput(1, "heard hello.")
	s.awaitOutput(1, "heard .")
	fmt.Fprint(keyboard, "\x03")
	s.ends(130, "was killed by signal 2 (interrupt)")
}

// attachTerminal puts the command in the foreground of a new terminal, and
// returns the end to type at.
func (s *session) attachTerminal() *os.File {
	open := func(name string) *os.File {
		f, err := os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY, 0)
		check(s.t, err)
		s.t.Cleanup(func() { f.Close() })
		return f
	}
	keyboard := open("/dev/ptmx")
	check(s.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	check(s.t, err)
	s.Stdin = open(fmt.Sprint("/dev/pts/", number))
	s.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return keyboard
}
