package wait

import (
	"context"
	"math"
	"time"
)

// Grace is how long work that involves a peer may go on after its context has
// ended. To stop it takes failing the communicator.
const Grace = 50 * time.Millisecond

type unlimited struct{}

// Unlimited returns a context for which [Limit] is for ever.
func Unlimited(ctx context.Context) context.Context {
	return context.WithValue(ctx, unlimited{}, true)
}

// Limit returns the longest wait of a call, given the setting, where zero is none.
func Limit(ctx context.Context, setting time.Duration) time.Duration {
	if setting == 0 || ctx.Value(unlimited{}) != nil {
		return math.MaxInt64
	}
	return setting
}

// Parting returns the context of a rank's last waits, which only the peer
// timeout bounds.
func Parting(peerTimeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(Unlimited(context.Background()), Limit(context.Background(), peerTimeout))
}
