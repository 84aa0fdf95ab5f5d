package proctest

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// A process is the test's handle on one rank.
type process struct {
	t    testing.TB
	rank int
	cmd  *exec.Cmd
	in   io.WriteCloser
	gone chan struct{} // closed once it has exited

	mu    sync.Mutex
	calls []*call // by request ID
}

// spawn runs the test binary as a rank, by way of a wrapper command if there is
// one. The rank ends with the test, which fails if it wrote to standard error.
func spawn(t testing.TB, rank int, wrapper, env []string) *process {
	t.Helper()
	binary, err := os.Executable()
	check(t, err)
	p := &process{t: t, rank: rank, cmd: command(append(slices.Clone(wrapper), binary)), gone: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(s string) bool { return strings.HasPrefix(s, "GOCCL_") })
	p.cmd.Env = slices.Concat(inherited, env, []string{asRank + "=1", "GORACE=atexit_sleep_ms=0"})
	var complaints strings.Builder
	p.cmd.Stderr = &complaints
	p.in, err = p.cmd.StdinPipe()
	check(t, err)
	out, err := p.cmd.StdoutPipe()
	check(t, err)
	check(t, p.cmd.Start())
	go p.listen(out)
	t.Cleanup(func() {
		if p.kill(); complaints.Len() > 0 {
			t.Errorf("rank %d wrote:\n%s", rank, &complaints)
		}
	})
	return p
}

// command returns a command that cannot outlive the test binary.
func command(args []string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// listen hands the replies to their calls until the process exits.
func (p *process) listen(out io.Reader) {
	defer close(p.gone)
	for replies := json.NewDecoder(out); ; {
		var r reply
		if replies.Decode(&r) != nil {
			_ = p.cmd.Wait()
			return
		}
		p.mu.Lock()
		p.calls[r.ID].hear(r)
		p.mu.Unlock()
	}
}

// request asks for a step, and does not wait for it to begin.
func (p *process) request(s step) *call {
	p.t.Helper()
	c := &call{process: p, begun: make(chan struct{}), done: make(chan struct{})}
	p.mu.Lock()
	id := len(p.calls)
	p.calls = append(p.calls, c)
	p.mu.Unlock()
	check(p.t, json.NewEncoder(p.in).Encode(request{id, s}))
	return c
}

func (p *process) start(s step) calls { p.t.Helper(); return ranks{p}.start(s) }

func (p *process) do(steps ...step) { p.t.Helper(); ranks{p}.do(steps...) }

func (p *process) pid() int { return p.cmd.Process.Pid }

// kill ends the process by SIGKILL, unless it has ended already.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.gone
}

// exit has the process return from its main function.
func (p *process) exit() {
	p.t.Helper()
	check(p.t, p.in.Close())
	<-p.gone
}

// stop returns once all threads of the process have stopped.
func (p *process) stop() {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(syscall.SIGSTOP))
	check(p.t, unix.Waitid(unix.P_PID, p.pid(), new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil))
}

func (p *process) resume() {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(syscall.SIGCONT))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
