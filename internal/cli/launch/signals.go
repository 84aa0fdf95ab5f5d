package launch

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echo is how soon a repeated signal counts as the same one. timeout(1) sends
// its signal twice, and no finger is this fast.
const echo = 50 * time.Millisecond

// forward passes a signal on. The first that terminates starts the grace
// period, and a SIGINT after that cuts it short.
func (s *supervisor) forward(sig syscall.Signal) {
	switch {
	case sig == syscall.SIGKILL:
		s.interrupt = sig
		s.advance(killing)
	case !terminates(sig):
		s.procs.signal(sig)
	case s.interrupt == 0:
		s.interrupt, s.interrupted = sig, time.Now()
		s.settle(nil)
		s.procs.signal(sig)
		if s.phase < stopping {
			s.phase, s.timeout = stopping, time.After(s.job.Grace)
		}
	case sig == s.interrupt && time.Since(s.interrupted) < echo:
	case sig == syscall.SIGINT:
		s.advance(killing)
	default:
		s.procs.signal(sig)
	}
}

func terminates(sig os.Signal) bool {
	switch sig {
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGKILL:
		return true
	}
	return false
}

// catch delivers the forwarded signals to c. Under nohup it leaves SIGHUP
// alone, so that the ranks too start with it ignored.
func catch(c chan<- os.Signal) {
	for _, sig := range forwarded {
		if sig != syscall.SIGHUP || !signal.Ignored(sig) {
			signal.Notify(c, sig)
		}
	}
}
