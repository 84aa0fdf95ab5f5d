package launch

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// reservePort picks a loopback port and returns the socket that holds it. While
// that is open the kernel gives the port to nobody who asks for any free one.
// It does not listen, so rank 0, which sets SO_REUSEADDR too, still can.
func reservePort() (port, fd int, err error) {
	fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, 0, err
	}
	// Binding first: with the option set, it could choose another job's port.
	if err = unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err == nil {
		err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	}
	var addr unix.Sockaddr
	if err == nil {
		addr, err = unix.Getsockname(fd)
	}
	if err != nil {
		unix.Close(fd)
		return 0, 0, err
	}
	return addr.(*unix.SockaddrInet4).Port, fd, nil
}

// leaveTerminal gives up the controlling terminal. The ranks are outside its
// foreground group, and would otherwise be stopped for reading from it. A new
// session would do as much, but its own scheduling group would defeat nice(1).
func leaveTerminal() {
	if tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.IoctlSetInt(tty, unix.TIOCNOTTY, 0)
		unix.Close(tty)
	}
}

// inBackgroundOf reports whether f is this process's terminal, and what is
// typed there is meant for some other job.
func inBackgroundOf(f *os.File) bool {
	foreground, err := unix.IoctlGetUint32(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil && int(foreground) != unix.Getpgrp()
}

// confineThread moves the calling thread to cpus.
func confineThread(cpus []int) error {
	set := unix.NewCPUSet(slices.Max(cpus) + 1)
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return unix.SchedSetaffinityDynamic(0, set)
}

// closed is how syscall.ProcAttr spells a descriptor that the child lacks.
const closed = ^uintptr(0)

// inheritedFiles returns a table of n descriptors for a child, which keeps
// those that this process was given, as for a shell's <(command).
func inheritedFiles(n int) []uintptr {
	files := make([]uintptr, n)
	for fd := range uintptr(n) {
		files[fd] = closed
		if flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			files[fd] = fd
		}
	}
	return files
}

// adoptOrphans makes this process the parent of descendants that lose theirs.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// children maps each child of this process to its process group. It reads every
// process's entry because not all kernels list a task's children.
func children() map[int]int {
	self := strconv.Itoa(os.Getpid())
	groups := make(map[int]int)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// PID (NAME) STATE PARENT GROUP ..., where NAME may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 2 && fields[1] == self {
			groups[pid], _ = strconv.Atoi(fields[2])
		}
	}
	return groups
}

// unread returns the number of bytes waiting in a pipe.
func unread(pipe *os.File) int64 {
	n, _ := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ)
	return int64(n)
}
