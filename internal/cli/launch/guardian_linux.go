package launch

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// The guardian starts the ranks, adopts whatever they orphan, and supervises
// the job. Its line to the launcher is a socket, whose descriptor is its one
// argument. The line carries a spec and then signals one way, and reports the
// other. However the launcher dies, the line closes, and the guardian kills
// everything beneath it.

// guardianName does not contain "goccl", so that killing the launcher by name
// leaves the guardian to do its job.
const guardianName = "rank-guardian"

// A report names the process group of a rank that has started, or else is the
// last one and gives the job's result.
type report struct {
	Started int
	Verdict *Error
}

func init() {
	if len(os.Args) != 2 || os.Args[0] != guardianName {
		return
	}
	if err := guard(os.Args[1]); err != nil {
		fmt.Fprintf(os.Stderr, "goccl: %s: %v\n", guardianName, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func guard(descriptor string) error {
	fd, err := strconv.Atoi(descriptor)
	if err != nil {
		return err
	}
	// Ranks take their CPUs from the thread that starts them, and die with it.
	runtime.LockOSThread()
	unix.CloseOnExec(fd)
	line := os.NewFile(uintptr(fd), "launcher")
	requests, reports := gob.NewDecoder(line), gob.NewEncoder(line)

	// Only signals that come through the launcher count. The rest are caught
	// and dropped, because the ranks would inherit ignoring them.
	dropped := make(chan os.Signal, 1)
	catch(dropped)
	signal.Notify(dropped, unix.SIGPIPE)
	leaveTerminal()
	_ = os.WriteFile("/proc/self/comm", []byte(guardianName), 0) // ps would show "exe"
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("becoming a subreaper: %w", err)
	}

	var job spec
	if err := requests.Decode(&job); err != nil {
		return fmt.Errorf("reading the job: %w", err)
	}
	signals := make(chan os.Signal)
	go func() {
		for sig := syscall.Signal(0); requests.Decode(&sig) == nil; {
			signals <- sig
		}
		signals <- unix.SIGKILL
	}()

	// A report fails only when there is no launcher left to want it.
	verdict := runRanks(job, signals, func(pid int) { _ = reports.Encode(report{Started: pid}) })
	_ = reports.Encode(report{Verdict: verdict})
	return nil
}

// runRanks runs the job beneath this process.
func runRanks(job spec, signals <-chan os.Signal, started func(pid int)) *Error {
	port, holder, err := reservePort()
	if err != nil {
		return fault("reserving a port", err)
	}
	defer unix.Close(holder)

	out := newConsole(os.Stdout, os.Stderr)
	ranks, err := newFamily(job, out)
	if err != nil {
		return fault(fmt.Sprintf("starting %d ranks", job.Ranks), err)
	}
	environ := job.environ(port)
	for rank := range job.Ranks {
		pid, failure := ranks.start(rank, environ(rank))
		if failure != nil {
			ranks.signal(unix.SIGKILL)
			ranks.reap()
			return failure
		}
		started(pid)
	}
	go ranks.reap()
	return supervise(job, ranks, out, signals)
}
