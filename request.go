package goccl

import "github.com/goccl/goccl/internal/engine"

// A Request is a call that was started and may not be over. Until it is, the
// call's slices are in use: src must not be changed, nor dst touched.
//
// The context that started the call also cancels it. Every request must be waited
// for, even then. Its methods may be called from any goroutine, any number of
// times. A nil Request is over and has succeeded.
type Request struct {
	op      string
	refusal error
	started interface {
		Test() bool
		Wait() *engine.Failure
	}
}

// Wait returns the call's result once it is over.
func (r *Request) Wait() error {
	switch {
	case r == nil:
		return nil
	case r.started == nil:
		return r.refusal
	}
	if failure := r.started.Wait(); failure != nil {
		return failed(r.op, failure)
	}
	return nil
}

// Test reports whether the call is over, so that Wait would return at once.
func (r *Request) Test() bool { return r == nil || r.started == nil || r.started.Test() }

// Status waits for a [StartRecv] and describes its message. For a call that
// failed, and for any other kind, it is zero.
func (r *Request) Status() Status {
	if r != nil && r.Wait() == nil {
		if t, ok := r.started.(*engine.Transfer); ok && t.Kind != engine.Send {
			return statusOf(&t.Envelope)
		}
	}
	return Status{}
}

// WaitAll waits for all the requests, and returns the first of their errors.
func WaitAll(requests ...*Request) (first error) {
	for _, r := range requests {
		if err := r.Wait(); first == nil {
			first = err
		}
	}
	return first
}
