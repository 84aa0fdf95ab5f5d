package goccl

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/goccl/goccl/internal/job"
	"github.com/goccl/goccl/internal/wait"
)

// An Option gives a setting to [Init] or [Local]. It wins over the environment
// variable that its description names.
type Option struct{ name, value string }

// WithRank sets this rank's number (GOCCL_RANK).
func WithRank(rank int) Option { return Option{job.Rank, strconv.Itoa(rank)} }

// WithSize sets the number of ranks (GOCCL_SIZE).
func WithSize(size int) Option { return Option{job.Size, strconv.Itoa(size)} }

// WithRoot sets the host:port where rank 0 listens (GOCCL_ROOT).
func WithRoot(address string) Option { return Option{job.Root, address} }

// WithSecret sets the job's secret, of at least 16 bytes (GOCCL_SECRET). A job
// that spans hosts needs one, and it should be random.
func WithSecret(secret string) Option { return Option{job.Secret, secret} }

// WithTransport sets the allowed transports, from "shm" and "tcp"
// (GOCCL_TRANSPORT). Each pair of ranks uses the best of them.
func WithTransport(names ...string) Option { return Option{job.Transport, strings.Join(names, ",")} }

// WithAlgorithm forces algorithms, as in "ring" or
// "allreduce=ring,broadcast=tree" (GOCCL_ALGO).
func WithAlgorithm(choice string) Option { return Option{job.Algo, choice} }

// WithReproducible makes each result of a reduction depend on its operands
// alone, whatever the layout of the job and the length of the array
// (GOCCL_REPRODUCIBLE).
func WithReproducible(on bool) Option { return Option{job.Reproducible, strconv.FormatBool(on)} }

// WithTimeout sets the longest wait in one call, or 0 for none (GOCCL_TIMEOUT).
// The default is 30 minutes.
func WithTimeout(d time.Duration) Option { return Option{job.Timeout, d.String()} }

// WithPeerTimeout sets the silence after which a rank counts as lost, or 0 for
// none (GOCCL_PEER_TIMEOUT). The default is 60 seconds. A rank that is busy
// between calls is not silent.
func WithPeerTimeout(d time.Duration) Option { return Option{job.PeerTimeout, d.String()} }

// NoTimeout returns a context whose calls are exempt from GOCCL_TIMEOUT, as for a
// server that waits for its next message. They still end with ctx, or when a
// rank is lost.
func NoTimeout(ctx context.Context) context.Context { return wait.Unlimited(ctx) }

func configure(opts []Option) (job.Config, error) {
	given := map[string]string{}
	for _, opt := range opts {
		given[opt.name] = opt.value
	}
	return job.ParseConfig(func(name string) string {
		if value, ok := given[name]; ok {
			return value
		}
		return os.Getenv(name)
	})
}
