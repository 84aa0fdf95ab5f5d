//go:build !linux

package launch

import (
	"net"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
)

var forwarded = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

// run starts the ranks as plain children of this process. Their own children
// are out of its reach, and nothing cleans up if it is killed.
func (j Job) run(job spec, signals <-chan os.Signal) *Error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fault("finding a free port", err)
	}
	environ := job.environ(listener.Addr().(*net.TCPAddr).Port)
	listener.Close()

	out := newConsole(j.Stdout, j.Stderr)
	ranks := &brood{ended: make(chan exit, job.Ranks)}
	for rank := range job.Ranks {
		stdout, stderr := out.stream(out.stdout, job.prefix(rank)), out.stream(out.stderr, job.prefix(rank))
		cmd := &exec.Cmd{Path: job.Path, Args: job.Argv, Env: environ(rank), Stdout: stdout, Stderr: stderr, WaitDelay: linger}
		if rank == 0 && j.Stdin != nil {
			cmd.Stdin = j.Stdin
		}
		if err := cmd.Start(); err != nil {
			ranks.signal(syscall.SIGKILL)
			ranks.flush()
			return cannotRun(job.Argv[0], err)
		}
		ranks.procs = append(ranks.procs, cmd.Process)
		ranks.waiting.Go(func() {
			_ = cmd.Wait() // the state says all that matters
			ranks.ended <- newExit(rank, int(ranks.dead.Add(1)), cmd.ProcessState.Sys().(syscall.WaitStatus))
			stdout.finish()
			stderr.finish()
		})
	}
	go func() {
		ranks.waiting.Wait()
		close(ranks.ended)
	}()
	return supervise(job, ranks, out, signals)
}

// A brood is the ranks, which share the launcher's terminal and process group.
type brood struct {
	procs   []*os.Process
	ended   chan exit
	dead    atomic.Int32
	waiting sync.WaitGroup
}

func (b *brood) exits() <-chan exit { return b.ended }

func (b *brood) flush() { b.waiting.Wait() }

func (b *brood) signal(sig syscall.Signal) {
	if sig == syscall.SIGINT || sig == syscall.SIGQUIT {
		return // the terminal has sent it to the ranks already
	}
	for _, p := range b.procs {
		if p.Signal(sig) != nil {
			_ = p.Kill() // all that Windows can do
		}
	}
}
