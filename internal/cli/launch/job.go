// Package launch starts the ranks of a job on this host and sees them to their
// end. It is the whole of "goccl run".
//
// On Linux the calling process only relays signals. The ranks belong to a
// guardian, a second copy of the same binary, which is there to clean up when
// the caller is killed. Importing this package is what lets a binary play that
// part.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// MaxRanks is the largest job that Run starts. It stops a slip of the finger
// from filling the process table.
const MaxRanks = 4096

const defaultGrace = 3 * time.Second

// A Job is one program, run as several ranks on this host.
type Job struct {
	Ranks     int
	Argv      []string // the program, looked up in PATH, and its arguments
	Bind      Bind
	KeepGoing bool // a rank's failure does not stop the others
	Prefix    bool // each line of output begins with its rank

	// Grace is the time from a terminating signal to SIGKILL; 0 means 3 seconds.
	Grace time.Duration

	// Stdin is handed to rank 0, so what that leaves unread stays there for
	// the shell. Nil is empty.
	Stdin *os.File
	// Stdout and Stderr receive every rank's lines; nil discards them.
	Stdout, Stderr io.Writer
}

// An Error says why a job failed.
type Error struct {
	Rank   int // the rank that failed first, or -1 if the fault is no rank's
	Status int // what a shell would report, such as 128+n for signal n
	Reason string
}

func (e *Error) Error() string {
	if e.Rank < 0 {
		return e.Reason
	}
	return fmt.Sprintf("rank %d %s", e.Rank, e.Reason)
}

// Run starts the ranks and returns once they and their descendants are gone.
// Meanwhile it catches this process's signals and forwards them to the ranks.
//
// A job that fails gives an *Error, which the caller should print and exit
// with. Cancelling ctx stops the job as SIGTERM does, and gives ctx's cause.
func (j Job) Run(ctx context.Context) error {
	switch {
	case j.Ranks < 1 || j.Ranks > MaxRanks:
		return fmt.Errorf("the number of ranks must be from 1 to %d, not %d", MaxRanks, j.Ranks)
	case len(j.Argv) == 0:
		return errors.New("no program to run")
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	cpus, err := j.Bind.place(j.Ranks)
	if err != nil {
		return fmt.Errorf("--bind %v: %w", j.Bind, err)
	}
	path, err := exec.LookPath(j.Argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) { // like a shell, trust the user's PATH
		return cannotRun(j.Argv[0], err)
	}

	signals := make(chan os.Signal, 16)
	catch(signals)
	defer signal.Stop(signals)
	defer context.AfterFunc(ctx, func() {
		select {
		case signals <- syscall.SIGTERM:
		default:
		}
	})()

	failure := j.run(spec{j.Ranks, path, j.Argv, cpus, j.KeepGoing, j.Prefix, cmp.Or(j.Grace, defaultGrace)}, signals)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case failure != nil:
		return failure
	}
	return nil
}

// cannotRun describes a program that did not start, with a shell's statuses.
func cannotRun(program string, err error) *Error {
	status := 126
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		status = 127
	}
	for errors.Unwrap(err) != nil { // the wrappers only repeat the name
		err = errors.Unwrap(err)
	}
	return &Error{-1, status, fmt.Sprintf("cannot run %q: %v", program, err)}
}

// fault describes a failure of the launcher itself.
func fault(doing string, err error) *Error {
	return &Error{-1, 1, doing + ": " + err.Error()}
}
