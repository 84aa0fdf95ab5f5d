package fault

import "context"

// The faults that collectives, sends and receives, and one-sided calls word alike.

// CommClosed is the fault of a call on a communicator that this rank has closed.
var CommClosed = &Fault{Kind: Closed}

// NotStarted returns the fault of a call whose context ended before it began.
func NotStarted(ctx context.Context) *Fault { return FromContext(ctx, nil, "the call was not started") }

// OnRank returns the fault of a rank that cannot go on, as for lack of memory.
func OnRank(rank int, err error) *Fault { return New(Aborted, []int{rank}, "rank %d: %w", rank, err) }

// Needed returns the fault of a call that needs a rank that is gone, given why it is.
func Needed(rank int, gone, call string) *Fault {
	return New(PeerLost, []int{rank}, "rank %d %s, and is needed for %s", rank, gone, call)
}

// Left returns the fault of a stream that a rank has shut.
func Left(rank int) *Fault {
	return New(PeerLost, []int{rank}, "rank %d has left the communicator", rank)
}

// LinkBroke returns the fault of a stream that ended in any other way.
func LinkBroke(from, to int, err error) *Fault {
	return New(PeerLost, []int{to}, "the link from rank %d to rank %d broke: %v", from, to, err)
}
