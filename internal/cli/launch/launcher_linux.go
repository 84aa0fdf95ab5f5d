package launch

import (
	"cmp"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

var forwarded = []os.Signal{
	unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT,
	unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP, unix.SIGCONT,
}

// run hands the job to a guardian and relays signals until it is done.
func (j Job) run(job spec, signals <-chan os.Signal) *Error {
	guardian, line, err := j.startGuardian()
	if err != nil {
		return fault("starting the guardian process", err)
	}
	defer line.Close()
	done := make(chan struct{})
	defer close(done)
	go relay(line, job, signals, done)

	var groups []int
	for reports := gob.NewDecoder(line); ; {
		var r report
		if err := reports.Decode(&r); err != nil {
			// The ranks died with their parent, but their children did not.
			for _, group := range groups {
				_ = unix.Kill(-group, unix.SIGKILL)
			}
			return fault("lost the guardian process", cmp.Or(guardian.Wait(), err))
		}
		if r.Started != 0 {
			groups = append(groups, r.Started)
			continue
		}
		if err := guardian.Wait(); err != nil && r.Verdict == nil {
			return outputFailure(err) // from copying to a writer that is not a file
		}
		return r.Verdict
	}
}

// startGuardian returns a running guardian and the line to it.
func (j Job) startGuardian() (*exec.Cmd, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "guardian"), pair[1]
	defer unix.Close(theirs)

	guardian := &exec.Cmd{
		Path:   "/proc/self/exe", // valid even after the binary is deleted
		Args:   []string{guardianName, strconv.Itoa(theirs)},
		Stdout: j.Stdout,
		Stderr: j.Stderr,
		// Out of reach of whatever is sent to the launcher's group.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if j.Stdin != nil && !inBackgroundOf(j.Stdin) {
		guardian.Stdin = j.Stdin
	}
	// The line is inherited where it is. ExtraFiles would put it on descriptor
	// 3, which the user may have opened for the ranks.
	if _, err = unix.FcntlInt(uintptr(theirs), unix.F_SETFD, 0); err == nil {
		err = guardian.Start()
	}
	if err != nil {
		ours.Close()
		return nil, nil, err
	}
	return guardian, ours, nil
}

// relay sends the guardian the job, then each signal. A failed send means that
// the guardian is gone, which the reader of its reports finds out.
func relay(line io.Writer, job spec, signals <-chan os.Signal, done <-chan struct{}) {
	requests := gob.NewEncoder(line)
	_ = requests.Encode(job)
	for {
		select {
		case sig := <-signals:
			_ = requests.Encode(sig)
			if sig == unix.SIGTSTP { // the shell is waiting for this process to stop
				_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
			}
		case <-done:
			return
		}
	}
}
