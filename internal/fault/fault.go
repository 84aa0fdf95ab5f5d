// Package fault says what went wrong in terms that every layer shares and that
// can travel from rank to rank.
package fault

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The errors that the root package exports.
var (
	ErrInvalid  = errors.New("invalid argument")
	ErrMismatch = errors.New("ranks disagree")
	ErrPeerLost = errors.New("peer lost")
	ErrAborted  = errors.New("aborted")
	ErrClosed   = errors.New("communicator closed")
)

// A Kind classifies a fault. The values are part of the wire protocol.
type Kind uint8

// The kinds of fault.
const (
	Aborted Kind = iota
	Invalid
	Mismatch
	PeerLost
	Closed
	TimedOut
	Canceled
)

// A Fault is the reason why a call or a communicator failed.
type Fault struct {
	Kind   Kind
	Ranks  []int // the ranks at fault
	Detail string
	Cause  error `json:"-"` // stays on the rank where the fault arose

	// Secondhand marks a time-out or cancellation of another call than the one
	// that reports it. To that call it is an abort.
	Secondhand bool
}

// New returns a fault whose detail and cause are formatted as by [fmt.Errorf].
func New(kind Kind, ranks []int, format string, args ...any) *Fault {
	err := fmt.Errorf(format, args...)
	return &Fault{Kind: kind, Ranks: ranks, Detail: err.Error(), Cause: err}
}

// Invalidf returns a fault of kind Invalid.
func Invalidf(format string, args ...any) *Fault { return New(Invalid, nil, format, args...) }

// FromContext returns the fault of a wait that ctx ended.
func FromContext(ctx context.Context, ranks []int, detail string) *Fault {
	f := &Fault{Kind: Canceled, Ranks: ranks, Detail: detail, Cause: context.Cause(ctx)}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		f.Kind = TimedOut
	}
	return f
}

func (f *Fault) sentinel() error {
	if f.Secondhand {
		return ErrAborted
	}
	switch f.Kind {
	case Invalid:
		return ErrInvalid
	case Mismatch:
		return ErrMismatch
	case PeerLost:
		return ErrPeerLost
	case Closed:
		return ErrClosed
	case TimedOut:
		return context.DeadlineExceeded
	case Canceled:
		return context.Canceled
	default:
		return ErrAborted
	}
}

func (f *Fault) Error() string {
	if f.Detail == "" {
		return f.sentinel().Error()
	}
	return f.sentinel().Error() + ": " + f.Detail
}

// Is matches the error that stands for the fault's kind.
func (f *Fault) Is(target error) bool {
	return target == f.sentinel() || f.Kind == TimedOut && target == context.DeadlineExceeded
}

func (f *Fault) Unwrap() error { return f.Cause }

// ForOthers returns the fault as other calls should report it, on any rank,
// when it arose in a call on the given rank.
func (f *Fault) ForOthers(rank int) *Fault {
	switch {
	case f.Secondhand:
		return f
	case f.Kind == Canceled:
		return &Fault{Kind: f.Kind, Secondhand: true, Ranks: []int{rank}, Detail: fmt.Sprintf("rank %d was cancelled: %s", rank, f.Detail)}
	case f.Kind == TimedOut:
		return &Fault{Kind: f.Kind, Secondhand: true, Ranks: f.Ranks, Detail: fmt.Sprintf("rank %d timed out: %s", rank, f.Detail)}
	case f.Kind == Closed || f.Kind == Invalid:
		return &Fault{Kind: Aborted, Ranks: []int{rank}, Detail: fmt.Sprintf("on rank %d: %v", rank, f)}
	default:
		return f
	}
}

// Name writes ascending ranks as "rank 3" or "ranks 0, 4-7".
func Name(ranks ...int) string {
	const mostRuns = 16
	switch len(ranks) {
	case 0:
		return "no rank"
	case 1:
		return "rank " + strconv.Itoa(ranks[0])
	}
	var runs []string
	for len(ranks) > 0 && len(runs) < mostRuns {
		n := 1
		for n < len(ranks) && ranks[n] == ranks[0]+n {
			n++
		}
		if n < 3 {
			runs, ranks = append(runs, strconv.Itoa(ranks[0])), ranks[1:]
		} else {
			runs, ranks = append(runs, fmt.Sprintf("%d-%d", ranks[0], ranks[n-1])), ranks[n:]
		}
	}
	if len(ranks) > 0 {
		runs = append(runs, fmt.Sprintf("and %d more", len(ranks)))
	}
	return "ranks " + strings.Join(runs, ", ")
}
