package goccl_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/goccl/goccl"
)

// TestMain makes the property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

func transports() []string {
	if runtime.GOOS != "linux" {
		return []string{"tcp"}
	}
	return []string{"shm", "tcp"}
}

type rankFunc = func(ctx context.Context, c *goccl.Comm) error

// local is goccl.Local with a timeout that turns a hang into a failure.
func local(n int, fn rankFunc, opts ...goccl.Option) error {
	return goccl.Local(context.Background(), n, fn, append([]goccl.Option{goccl.WithTimeout(time.Minute)}, opts...)...)
}

// onEachTransport runs a job that must succeed.
func onEachTransport(t *testing.T, n int, fn rankFunc, opts ...goccl.Option) {
	t.Helper()
	for _, name := range transports() {
		t.Run(name, func(t *testing.T) {
			if err := local(n, fn, append(slices.Clip(opts), goccl.WithTransport(name))...); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// expect returns an error unless err is of the given kind and has the phrases.
func expect(err, kind error, phrases ...string) error {
	if _, ok := errors.AsType[*goccl.OpError](err); !ok || !errors.Is(err, kind) {
		return fmt.Errorf("got %q, want an OpError that is %q", fmt.Sprint(err), kind.Error())
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			return fmt.Errorf("%q lacks %q", err.Error(), phrase)
		}
	}
	return nil
}

// same returns an error at the first difference.
func same[T comparable](what string, got, want []T) error {
	if len(got) != len(want) {
		return fmt.Errorf("%s has %d elements, want %d", what, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			return fmt.Errorf("%s[%d] of %d is %v, want %v", what, i, len(got), got[i], want[i])
		}
	}
	return nil
}

// noise returns n values that depend on all the labels.
func noise(n int, labels ...int) []uint32 {
	state := uint64(1)
	for _, label := range labels {
		state = (state + uint64(label)) * 0x9e3779b97f4a7c15
	}
	values := make([]uint32, n)
	for i := range values {
		state = state*6364136223846793005 + 1442695040888963407
		values[i] = uint32(state >> 32)
	}
	return values
}

// stillWorks checks the communicator with a collective.
func stillWorks(ctx context.Context, c *goccl.Comm) error {
	count := []int{1}
	if err := goccl.AllReduce(ctx, c, count, count, goccl.Sum); err != nil {
		return err
	}
	return same("the count", count, []int{c.Size()})
}

// A pantry hands out ordinary or shared memory.
type pantry struct {
	comm   *goccl.Comm
	shared bool
	skew   int // elements between the start of an allocation and that of the slice
	held   [][]uint32
}

func (p *pantry) copyOf(values []uint32) []uint32 {
	buf := make([]uint32, p.skew+len(values))
	if p.shared {
		var err error
		if buf, err = goccl.Alloc[uint32](p.comm, len(buf)); err != nil {
			panic(err)
		}
		p.held = append(p.held, buf)
	}
	copy(buf[p.skew:], values)
	return buf[p.skew:]
}

func (p *pantry) free() (err error) {
	for _, buf := range p.held {
		err = errors.Join(err, goccl.Free(p.comm, buf))
	}
	return err
}
