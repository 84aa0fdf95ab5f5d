package launch

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// flush waits for the last output. A slow reader gets all the time it needs,
// unless the user has asked for the job to end.
func (s *supervisor) flush(signals <-chan os.Signal) *Error {
	flushed := make(chan struct{})
	go func() {
		s.procs.flush()
		s.notices.Wait()
		close(flushed)
	}()
	var giveUp <-chan time.Time
	for {
		if s.interrupt != 0 && giveUp == nil {
			giveUp = time.After(linger)
		}
		select {
		case sig := <-signals:
			if terminates(sig) {
				s.interrupt = sig.(syscall.Signal)
			}
		case <-giveUp:
			return &Error{-1, signalStatus(s.interrupt), "dropped unread output after " + describe(s.interrupt)}
		case <-flushed:
			if len(s.console.broken) > 0 {
				return outputFailure(<-s.console.broken)
			}
			return nil
		}
	}
}

func outputFailure(err error) *Error {
	failure := fault("passing on the ranks' output", err)
	if errors.Is(err, syscall.EPIPE) {
		failure.Status = signalStatus(syscall.SIGPIPE)
	}
	return failure
}
