package fault

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"testing"
)

// matches returns the known errors that f is.
func matches(f *Fault) []error {
	known := []error{ErrInvalid, ErrMismatch, ErrPeerLost, ErrAborted, ErrClosed, context.DeadlineExceeded, context.Canceled, io.EOF}
	return slices.DeleteFunc(known, func(err error) bool { return !errors.Is(f, err) })
}

func TestHereAndOnOtherRanks(t *testing.T) {
	type errs = []error
	for _, c := range []struct {
		kind        Kind
		here, there errs
		blamed      int
		text        string
	}{
		{Aborted, errs{ErrAborted}, errs{ErrAborted}, 2, "aborted: why"},
		{Invalid, errs{ErrInvalid}, errs{ErrAborted}, 1, "aborted: on rank 1: invalid argument: why"},
		{Mismatch, errs{ErrMismatch}, errs{ErrMismatch}, 2, "ranks disagree: why"},
		{PeerLost, errs{ErrPeerLost}, errs{ErrPeerLost}, 2, "peer lost: why"},
		{Closed, errs{ErrClosed}, errs{ErrAborted}, 1, "aborted: on rank 1: communicator closed: why"},
		{TimedOut, errs{context.DeadlineExceeded}, errs{ErrAborted, context.DeadlineExceeded}, 2, "aborted: rank 1 timed out: why"},
		{Canceled, errs{context.Canceled}, errs{ErrAborted}, 1, "aborted: rank 1 was cancelled: why"},
		{99, errs{ErrAborted}, errs{ErrAborted}, 2, "aborted: why"},
	} {
		f := New(c.kind, []int{2}, "why")
		if got := matches(f); !slices.Equal(got, c.here) {
			t.Errorf("%v is %v, want %v", f, got, c.here)
		}
		var heard Fault
		wire, err := json.Marshal(f.ForOthers(1))
		if err = errors.Join(err, json.Unmarshal(wire, &heard)); err != nil {
			t.Fatal(err)
		}
		relayed := heard.ForOthers(3)
		if got := matches(relayed); !slices.Equal(got, c.there) || !slices.Equal(relayed.Ranks, []int{c.blamed}) || relayed.Error() != c.text {
			t.Errorf("%q is %v and blames %v; want %q, %v and %d", relayed, got, relayed.Ranks, c.text, c.there, c.blamed)
		}
	}
}

func TestCauses(t *testing.T) {
	cancelled, cancel := context.WithCancelCause(t.Context())
	cancel(io.EOF)
	expired, stop := context.WithTimeout(t.Context(), 0)
	defer stop()
	for _, c := range []struct {
		fault *Fault
		want  []error
		text  string
	}{
		{Invalidf("reading: %w", io.EOF), []error{ErrInvalid, io.EOF}, "invalid argument: reading: EOF"},
		{FromContext(cancelled, nil, "waiting"), []error{context.Canceled, io.EOF}, "context canceled: waiting"},
		{FromContext(expired, nil, ""), []error{context.DeadlineExceeded}, "context deadline exceeded"},
	} {
		if got := matches(c.fault); !slices.Equal(got, c.want) || c.fault.Error() != c.text {
			t.Errorf("%q is %v; want %q and %v", c.fault, got, c.text, c.want)
		}
	}
}

func TestName(t *testing.T) {
	var even []int
	for rank := range 20 {
		even = append(even, 2*rank)
	}
	for want, ranks := range map[string][]int{
		"no rank":                 nil,
		"rank 3":                  {3},
		"ranks 3, 4":              {3, 4},
		"ranks 3-5":               {3, 4, 5},
		"ranks 0, 4-7, 9, 10, 12": {0, 4, 5, 6, 7, 9, 10, 12},
		"ranks 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, and 4 more": even,
	} {
		if got := Name(ranks...); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
