package proctest

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/goccl/goccl"
)

// sumDigest answers with a digest of sums that any change of order would alter.
var sumDigest = question(func(ctx context.Context, count int) (string, error) {
	random := rand.New(rand.NewPCG(1, uint64(self.comm.Rank())))
	singles, halves := make([]float32, count), make([]goccl.BFloat16, count)
	for i := range singles {
		singles[i] = float32(math.Ldexp(random.NormFloat64(), random.IntN(12)))
		halves[i] = goccl.NewBFloat16(singles[i])
	}
	if err := goccl.AllReduce(ctx, self.comm, singles, singles, goccl.Sum); err != nil {
		return "", err
	}
	if err := goccl.AllReduce(ctx, self.comm, halves, halves, goccl.Sum); err != nil {
		return "", err
	}
	digest := sha256.New()
	must(binary.Write(digest, binary.NativeEndian, singles))
	must(binary.Write(digest, binary.NativeEndian, halves))
	return fmt.Sprintf("%.8x", digest.Sum(nil)), nil
})

// digestCounts reach the algorithms for short and for long arrays.
var digestCounts = []int{small, 100_003}

// straggle has the ranks begin a step one by one, in random order.
func (rs ranks) straggle(s step) (cs calls) {
	for _, i := range rand.Perm(len(rs)) {
		cs = append(cs, rs[i].start(s)...)
		time.Sleep(rand.N(5 * time.Millisecond))
	}
	return cs
}

func TestOrderOfArrivalChangesNoBit(t *testing.T) {
	overTransports(t, func(t *testing.T, transport string) {
		first := map[int]string{}
		for run := range 3 {
			job := spawnJob(t, loopbackRoot(t), make([][]string, 5), transport)
			job.straggle(join).succeed()
			for _, count := range digestCounts {
				digest := job.straggle(sumDigest(count)).answer()
				if run == 0 {
					first[count] = digest
				} else if digest != first[count] {
					t.Errorf("%d elements: run %d gave %s, and the first %s", count, run, digest, first[count])
				}
			}
			job.do(leave)
		}
	})
}

// crowdedJob returns 8 ranks that share 2 cores.
func crowdedJob(t testing.TB) ranks {
	t.Helper()
	needTools(t, "taskset")
	var allowed unix.CPUSet
	check(t, unix.SchedGetaffinity(0, &allowed))
	var cores []string
	for core := 0; len(cores) < min(2, allowed.Count()); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, strconv.Itoa(core))
		}
	}
	pinned := []string{"taskset", "--cpu-list", strings.Join(cores, ",")}
	job := spawnJob(t, loopbackRoot(t), slices.Repeat([][]string{pinned}, 8))
	job.do(join, barriers(1))
	return job
}

func TestCrowdedBarriersEnd(t *testing.T) {
	crowdedJob(t).do(barriers(10_000), leave)
}

func BenchmarkCrowdedBarriers(b *testing.B) {
	job := crowdedJob(b)
	for b.Loop() {
		job.do(barriers(10_000))
	}
}
