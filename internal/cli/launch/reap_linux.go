package launch

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

func (f *family) exits() <-chan exit { return f.ended }

// reap waits for children until there are none. The guardian adopts every
// orphan beneath it, so by then it has no descendants either.
func (f *family) reap() {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, unix.SIGCHLD)
	for f.collect() {
		<-changed
	}
	close(f.ended)
}

// collect reaps the children that have ended, and reports whether any remain.
func (f *family) collect() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			f.extinct = true
			return false
		}
		if pid == 0 {
			break
		}
		if rank, ok := f.ranks[pid]; ok {
			delete(f.ranks, pid)
			f.ended <- newExit(rank, f.deaths.place(rank), status)
		}
	}
	if f.killing { // the dead may have left orphans in other groups
		f.send(unix.SIGKILL)
	}
	return true
}

func (f *family) signal(sig syscall.Signal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.extinct:
	case sig == unix.SIGKILL:
		f.killing = true
		f.send(sig)
	case terminates(sig):
		f.send(sig, unix.SIGCONT) // a stopped process cannot act on it
	default:
		f.send(sig)
	}
}

// send signals the process group of every child, once each.
func (f *family) send(signals ...syscall.Signal) {
	groups := children()
	for pid := range f.ranks {
		if _, listed := groups[pid]; !listed { // /proc may hide a set-user-ID program
			groups[pid] = pid
		}
	}
	targets := make(map[int]bool)
	for pid, group := range groups {
		if group <= 1 || group == os.Getpid() { // not a group that the job made
			targets[pid] = true
		} else {
			targets[-group] = true
		}
	}
	for _, sig := range signals {
		for target := range targets {
			_ = unix.Kill(target, sig)
		}
	}
}
