package launch

import (
	"testing"
	"time"
)

func TestBlame(t *testing.T) {
	failure := func(rank, status, order int, seen time.Duration) exit {
		return exit{rank: rank, status: status, order: order, seen: time.Time{}.Add(seen)}
	}
	const killed, aborted = 128 + 9, 128 + 6
	// In each, rank 1 is the cause.
	for name, failures := range map[string][]exit{
		"alone":                           {failure(1, 3, 0, 0)},
		"died first, seen last":           {failure(0, 1, 1, 0), failure(2, 1, 2, 0), failure(1, 3, 0, linger)},
		"killed behind a script":          {failure(0, 1, 0, 0), failure(1, killed, 1, tie)},
		"killed, seen first":              {failure(1, killed, 1, 0), failure(0, 1, 0, tie)},
		"a peer aborts in response":       {failure(1, 3, 0, 0), failure(0, aborted, 1, 0)},
		"a peer is killed later":          {failure(1, 3, 0, 0), failure(0, killed, 1, 2*tie)},
		"a peer closed its tripwire once": {failure(1, 3, 1, 0), failure(0, 1, 0, 2*linger)},
	} {
		if got := blame(failures).rank; got != 1 {
			t.Errorf("%s: blamed rank %d, want 1", name, got)
		}
	}
}
