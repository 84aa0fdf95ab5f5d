package launch

import (
	"fmt"
	"syscall"
	"time"
)

// An exit is the end of one rank.
type exit struct {
	rank   int
	status int            // as a shell reports it
	signal syscall.Signal // what killed the rank, or 0
	order  int            // its place among the ranks by when they began to die
	seen   time.Time      // when the supervisor learned of it
}

func newExit(rank, order int, status syscall.WaitStatus) exit {
	if status.Signaled() {
		return exit{rank: rank, order: order, status: signalStatus(status.Signal()), signal: status.Signal()}
	}
	return exit{rank: rank, order: order, status: status.ExitStatus()}
}

func signalStatus(sig syscall.Signal) int { return 128 + int(sig) }

func describe(sig syscall.Signal) string { return fmt.Sprintf("signal %d (%v)", sig, sig) }

func (e exit) failure() *Error {
	if e.signal != 0 {
		return &Error{e.rank, e.status, "was killed by " + describe(e.signal)}
	}
	return &Error{e.rank, e.status, fmt.Sprintf("exited with status %d", e.status)}
}

// struck reports whether a signal ended the rank, or the program that its shell
// ran. It leaves out the signals by which a program reacts to a lost peer.
func (e exit) struck() bool {
	sig := syscall.Signal(e.status - 128)
	return sig > 0 && sig < 32 && sig != syscall.SIGABRT && sig != syscall.SIGPIPE
}

// tie is how close two failures are when their order proves nothing: a rank
// that is a script ends some time after the program that its peers saw die.
const tie = 100 * time.Millisecond

// blame picks the cause from failures, which are in the order seen. That order
// alone would mislead, because peers notice a death and exit in less time than
// the kernel may take to report it.
func blame(failures []exit) exit {
	first := failures[0]
	for _, e := range failures[1:] {
		delay := e.seen.Sub(failures[0].seen)
		if delay > linger {
			break
		}
		if delay <= tie && e.struck() != first.struck() {
			if e.struck() {
				first = e
			}
		} else if e.order < first.order {
			first = e
		}
	}
	return first
}
