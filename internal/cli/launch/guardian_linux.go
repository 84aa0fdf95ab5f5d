package launch

import (
	"cmp"
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// The guardian starts the ranks, adopts whatever they orphan, and supervises
// the job. Its line to the launcher is a socket, whose descriptor is its one
// argument. The line carries a spec and then signals one way, and a report the
// other. However the launcher dies, the line closes, and the guardian kills
// everything beneath it. If the guardian dies, the launcher does the same.

// guardianName does not contain "goccl", so that killing the launcher by name
// leaves the guardian to do its job.
const guardianName = "rank-guardian"

// A report gives the job's result.
type report struct{ Verdict *Error }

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
	requests := gob.NewDecoder(line)

	// Only signals that come through the launcher count. The rest are caught
	// and dropped, because the ranks would inherit ignoring them.
	dropped := make(chan os.Signal, 1)
	catch(dropped)
	signal.Notify(dropped, unix.SIGPIPE)
	leaveTerminal()
	_ = os.WriteFile("/proc/self/comm", []byte(guardianName), 0) // ps would show "exe"
	if err := adoptOrphans(); err != nil {
		return fmt.Errorf("becoming a subreaper: %w", err)
	}

	var job spec
	if err := requests.Decode(&job); err != nil {
		return fmt.Errorf("reading the job: %w", err)
	}
	signals := &inbox{queue: make(chan os.Signal, 16)}
	go signals.fill(requests)

	// The report fails only when there is no launcher left to want it.
	_ = gob.NewEncoder(line).Encode(report{runRanks(job, signals)})
	return nil
}

// An inbox holds the launcher's signals until the supervisor takes them.
type inbox struct {
	queue chan os.Signal
	halt  atomic.Int32 // a terminating signal, as soon as one has come
}

// fill queues each signal on the line, and SIGKILL when the line closes.
func (in *inbox) fill(line *gob.Decoder) {
	for sig := syscall.Signal(0); sig != unix.SIGKILL; {
		if line.Decode(&sig) != nil {
			sig = unix.SIGKILL
		}
		if terminates(sig) {
			in.halt.Store(int32(sig))
		}
		in.queue <- sig
	}
}

// runRanks runs the job beneath this process.
func runRanks(job spec, signals *inbox) *Error {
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
	var unfinished *Error
	for rank := range job.Ranks {
		if sig := syscall.Signal(signals.halt.Load()); sig != 0 { // a large job takes seconds to start
			job.Ranks, unfinished = rank, &Error{-1, signalStatus(sig), "stopped starting ranks after " + describe(sig)}
			break
		}
		if failure := ranks.start(rank, environ(rank)); failure != nil {
			ranks.signal(unix.SIGKILL)
			ranks.reap()
			return failure
		}
	}
	go ranks.reap()
	return cmp.Or(supervise(job, ranks, out, signals.queue), unfinished)
}
