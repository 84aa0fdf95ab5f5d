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
	strangers := children() // such as the tee in "goccl run > >(tee log)"
	if err := adoptOrphans(); err != nil {
		return fault("becoming a subreaper", err)
	}
	guardian, line, err := j.startGuardian()
	if err != nil {
		return fault("starting the guardian process", err)
	}
	defer line.Close()
	done := make(chan struct{})
	defer close(done)
	go relay(line, job, signals, done)

	var r report
	lost := gob.NewDecoder(line).Decode(&r)
	err = guardian.Wait()
	switch {
	case lost != nil:
		killChildren(strangers)
		return fault("lost the guardian process", cmp.Or(err, lost))
	case err != nil && r.Verdict == nil:
		return outputFailure(err) // from copying to a writer that is not a file
	}
	return r.Verdict
}

// killChildren kills this process's children, but for those spared, and then
// the orphans that it adopts from them.
func killChildren(spared map[int]int) {
	for killed := true; killed; {
		killed = false
		for pid := range children() {
			if _, spare := spared[pid]; !spare && unix.Kill(pid, unix.SIGKILL) == nil {
				_, _ = unix.Wait4(pid, nil, 0, nil)
				killed = true
			}
		}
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
// the guardian is gone, which the reader of its report finds out.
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
