package proctest

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/internal/mem"
)

// giant is an array too large to have twice, or to go over element by element.
// Its period is prime, so that a misplaced chunk or a wrapped index shows.
var giant []int8

const period = 65521

func pattern(factor int) []int8 {
	p := make([]int8, period)
	for i := range p {
		p[i] = int8(factor * (i + i>>8))
	}
	return p
}

// fillGiant gives rank r the pattern times r+1.
var fillGiant = action(func(_ context.Context, n int) error {
	if len(giant) != n {
		giant = make([]int8, n)
	}
	p := pattern(self.comm.Rank() + 1)
	for piece := range slices.Chunk(giant, period) {
		copy(piece, p)
	}
	return nil
})

var giantIs = action(func(_ context.Context, factor int) error {
	p := pattern(factor)
	for at := 0; at < len(giant); at += period {
		if piece := giant[at:min(at+period, len(giant))]; !bytes.Equal(mem.Bytes(piece), mem.Bytes(p[:len(piece)])) {
			return fmt.Errorf("the %d elements from %d on are not %d times the pattern", len(piece), at, factor)
		}
	}
	return nil
})

var sumGiants = plain(func(ctx context.Context) error {
	return goccl.AllReduce(ctx, self.comm, giant, giant, goccl.Sum)
})

var sendGiant = plain(func(ctx context.Context) error {
	if self.comm.Rank() == 0 {
		return goccl.Send(ctx, self.comm, giant, 1)
	}
	return goccl.Recv(ctx, self.comm, giant, 0)
})

// The arrays cost most of the time, so one pair of processes serves for both
// transports, and the bound on staging is checked on the same calls.
func TestGiantMessages(t *testing.T) {
	const (
		elements = 1<<31 + 4099
		staging  = 16<<20 + 64<<10 // for a communicator and one peer
	)
	needMemory(t, 2*elements)
	count := min(elements, math.MaxInt) // so that it compiles for 32 bits
	job := spawnJob(t, loopbackRoot(t), make([][]string, 2))
	for _, transport := range []string{"shm", "tcp"} {
		job.do(joinOver(transport), fillGiant(count))
		before := []int64{job[0].memory("VmRSS"), job[1].memory("VmRSS")}

		job.do(sumGiants, giantIs(1+2))
		job[0].do(fillGiant(count))
		job.do(sendGiant)
		job[1].do(giantIs(1))

		for rank, p := range job {
			shared, growth := p.memory("RssShmem"), p.memory("VmHWM")-before[rank]
			t.Logf("%s: rank %d has %d KiB of shared memory, and grew by %d KiB", transport, rank, shared>>10, growth>>10)
			if max(shared, growth) > staging {
				t.Errorf("staging may take %d KiB", staging>>10)
			}
		}
		job.do(leave)
	}
}

var joinOver = action(func(ctx context.Context, transport string) (err error) {
	self.comm, err = goccl.Init(ctx, goccl.WithTransport(transport))
	return err
})

func needMemory(t *testing.T, size int64) {
	t.Helper()
	build, _ := debug.ReadBuildInfo()
	switch {
	case testing.Short() || slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}):
		t.Skip("too large for -short or -race")
	case size > math.MaxInt || bytesIn(t, "/proc/meminfo", "MemAvailable") < 2*size:
		t.Skipf("needs %d MiB, and as much to spare", size>>20)
	}
}
