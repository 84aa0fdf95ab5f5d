package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/goccl/goccl/internal/host"
)

const (
	filesPerRank = 3  // standard output, standard error and the tripwire
	spareFiles   = 32 // the guardian's own, and those in use while a rank starts
)

// A family is the guardian's descendants. Each rank leads a process group, so
// that a signal also reaches the program behind a script or "go run".
type family struct {
	job     spec
	console *console
	deaths  *deathWatch
	files   []uintptr // a rank's descriptors; the last is its tripwire
	cpus    []int     // the guardian's own
	pipes   []*os.File
	copying sync.WaitGroup
	ended   chan exit

	// mu keeps children from being reaped, and their IDs reused, while they
	// are being signalled.
	mu      sync.Mutex
	ranks   map[int]int // by process ID, until reaped
	killing bool
	extinct bool
}

func newFamily(job spec, out *console) (*family, error) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return nil, err
	}
	if need := uint64(job.Ranks*filesPerRank + spareFiles); need > limit.Cur {
		return nil, fmt.Errorf("that takes %d open files, and the limit is %d (ulimit -n)", need, limit.Cur)
	}
	deaths, err := newDeathWatch()
	if err != nil {
		return nil, err
	}
	return &family{
		job:     job,
		console: out,
		deaths:  deaths,
		files:   inheritedFiles(int(min(tripwireFD, limit.Cur/2)) + 1),
		cpus:    host.CPUs(),
		ended:   make(chan exit, job.Ranks),
		ranks:   make(map[int]int),
	}, nil
}

// start starts a rank. The caller is locked to a thread that lasts as long as
// the process.
func (f *family) start(rank int, env []string) *Error {
	fail := func(err error) *Error { return fault(fmt.Sprintf("starting rank %d", rank), err) }
	f.files[0] = 0
	if rank != 0 {
		null, err := os.Open(os.DevNull)
		if err != nil {
			return fail(err)
		}
		defer null.Close()
		f.files[0] = null.Fd()
	}
	for i, dst := range []io.Writer{f.console.stdout, f.console.stderr} {
		pipe, err := f.pipeTo(f.console.stream(dst, f.job.prefix(rank)))
		if err != nil {
			return fail(err)
		}
		defer pipe.Close()
		f.files[1+i] = pipe.Fd()
	}
	wire, err := f.deaths.tripwire(rank)
	if err != nil {
		return fail(err)
	}
	defer unix.Close(wire)
	f.files[len(f.files)-1] = uintptr(wire)

	if f.job.CPUs != nil {
		if err := confineThread(f.job.CPUs[rank]); err != nil {
			return fail(fmt.Errorf("binding to CPUs %v: %w", f.job.CPUs[rank], err))
		}
		defer confineThread(f.cpus) //nolint:errcheck // the guardian works on any CPU
	}
	pid, err := syscall.ForkExec(f.job.Path, f.job.Argv, &syscall.ProcAttr{
		Env:   env,
		Files: f.files,
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return cannotRun(f.job.Argv[0], err)
	}
	f.ranks[pid] = rank
	return nil
}

// pipeTo returns a file whose writes arrive at s.
func (f *family) pipeTo(s *stream) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	f.pipes = append(f.pipes, r)
	f.copying.Go(func() {
		defer s.finish()
		if _, err := io.Copy(s, r); errors.Is(err, os.ErrDeadlineExceeded) {
			_ = r.SetReadDeadline(time.Time{})
			_, _ = io.CopyN(s, r, unread(r))
		}
	})
	return w, nil
}

// flush takes what the pipes hold now rather than wait for their end, because a
// rank may have passed one to a process outside the family.
func (f *family) flush() {
	for _, pipe := range f.pipes {
		_ = pipe.SetReadDeadline(time.Now())
	}
	f.copying.Wait()
}
