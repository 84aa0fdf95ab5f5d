package launch

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	linger = time.Second     // for survivors to report a loss themselves
	stuck  = 3 * time.Second // for SIGKILL to work; a process may be stuck in the kernel
)

// processes are a job's ranks and whatever they started.
type processes interface {
	// exits yields each rank's end, and is closed once no process is left.
	exits() <-chan exit
	// signal sends sig to all that are left.
	signal(sig syscall.Signal)
	// flush passes on the output still in transit. It blocks while nobody reads.
	flush()
}

// A job only moves forward through these phases, and may skip some.
type phase int

const (
	running   phase = iota
	lingering       // a rank has failed
	stopping        // the processes have been asked to end
	killing         // they have been sent SIGKILL
	over
)

// A supervisor decides when a job ends, and with what result.
type supervisor struct {
	job     spec
	procs   processes
	console *console
	alive   int // ranks

	phase       phase
	timeout     <-chan time.Time // ends the phase
	interrupt   syscall.Signal   // the first terminating signal received
	interrupted time.Time
	failures    []exit
	verdict     *Error
	notices     sync.WaitGroup
}

// supervise sees a started job to its end. Signals are forwarded; among them,
// SIGKILL ends the job at once.
func supervise(job spec, procs processes, out *console, signals <-chan os.Signal) *Error {
	s := &supervisor{job: job, procs: procs, console: out, alive: job.Ranks}
	for s.phase != over {
		select {
		case e, ok := <-procs.exits():
			if ok {
				s.ended(e)
			} else {
				s.advance(over)
			}
		case sig := <-signals:
			s.forward(sig.(syscall.Signal))
		case err := <-out.broken:
			s.settle(outputFailure(err))
			s.advance(stopping)
		case <-s.timeout:
			s.advance(s.phase + 1)
		}
	}
	s.settle(s.flush(signals))
	return s.verdict
}

func (s *supervisor) ended(e exit) {
	s.alive--
	if e.status != 0 {
		e.seen = time.Now()
		s.failures = append(s.failures, e)
		if !s.job.KeepGoing {
			s.advance(lingering)
		} else if s.phase == running && s.alive > 0 {
			s.notices.Go(func() {
				fmt.Fprintf(s.console.stream(s.console.stderr, ""), "goccl: %v; the others keep going\n", e.failure())
			})
		}
	}
	if s.alive == 0 {
		s.advance(stopping) // what the ranks left in the background
	}
}

// advance enters a phase, unless the job is already that far.
func (s *supervisor) advance(to phase) {
	if to <= s.phase {
		return
	}
	s.phase = to
	switch to {
	case lingering:
		s.timeout = time.After(linger)
	case stopping:
		s.settle(nil)
		s.procs.signal(syscall.SIGTERM)
		s.timeout = time.After(s.job.Grace)
	case killing:
		if s.alive > 0 && s.interrupt != 0 {
			s.settle(&Error{-1, signalStatus(s.interrupt), "killed the ranks that outlasted " + describe(s.interrupt)})
		}
		s.procs.signal(syscall.SIGKILL)
		s.timeout = time.After(stuck)
	}
}

// settle fixes the verdict before the supervisor causes failures of its own.
// If no rank has failed so far, the verdict is otherwise, which may be nil.
func (s *supervisor) settle(otherwise *Error) {
	switch {
	case s.verdict != nil:
	case len(s.failures) > 0:
		s.verdict = blame(s.failures).failure()
	default:
		s.verdict = otherwise
	}
}
