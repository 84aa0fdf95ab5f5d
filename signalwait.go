package goccl

import (
	"context"
	"strconv"

	"github.com/goccl/goccl/internal/fault"
)

// A Cmp compares a signal, on the left, with a value.
type Cmp uint8

// The comparisons.
const (
	EQ Cmp = iota
	NE
	GT
	GE
	LT
	LE
)

func (cmp Cmp) String() string {
	if cmp > LE {
		return "Cmp(" + strconv.Itoa(int(cmp)) + ")"
	}
	return [...]string{"==", "!=", ">", ">=", "<", "<="}[cmp]
}

func (cmp Cmp) holds(signal, value int64) bool {
	// The bits of each say whether it holds for less, equal and greater.
	const table = 0b010<<(3*EQ) | 0b101<<(3*NE) | 0b100<<(3*GT) | 0b110<<(3*GE) | 0b001<<(3*LT) | 0b011<<(3*LE)
	outcome := Cmp(1)
	if signal < value {
		outcome = 0
	} else if signal > value {
		outcome = 2
	}
	return uint32(table)>>(3*cmp+outcome)&1 != 0
}

// Load returns the value of one of this rank's signals.
func (s *Signals) Load(index int) (value int64, err error) {
	_, err = s.test("Load", index, index+1, EQ, func() bool { value = s.words[index].Load(); return true })
	return value, err
}

// Wait returns once one of this rank's signals compares so with a value. A value
// that the signal has only for a moment may be missed.
//
// A wait that its context or the timeout ends leaves the communicator usable.
func (s *Signals) Wait(ctx context.Context, index int, cmp Cmp, value int64) error {
	return s.wait(ctx, "Wait", index, index+1, cmp, func() bool { return cmp.holds(s.words[index].Load(), value) })
}

// Test reports whether [Signals.Wait] would return at once.
func (s *Signals) Test(index int, cmp Cmp, value int64) (bool, error) {
	return s.test("Test", index, index+1, cmp, func() bool { return cmp.holds(s.words[index].Load(), value) })
}

// WaitAll is [Signals.Wait] for each of the signals from lo up to but not
// including hi, one after another.
func (s *Signals) WaitAll(ctx context.Context, lo, hi int, cmp Cmp, value int64) error {
	next := lo
	return s.wait(ctx, "WaitAll", lo, hi, cmp, func() bool { next = s.find(next, hi, cmp, value, false); return next < 0 })
}

// TestAll reports whether [Signals.WaitAll] would return at once.
func (s *Signals) TestAll(lo, hi int, cmp Cmp, value int64) (bool, error) {
	return s.test("TestAll", lo, hi, cmp, func() bool { return s.find(lo, hi, cmp, value, false) < 0 })
}

// WaitAny is [Signals.Wait] for any of the signals from lo up to but not including
// hi. It returns the lowest index that it finds, or -1 with an error.
func (s *Signals) WaitAny(ctx context.Context, lo, hi int, cmp Cmp, value int64) (int, error) {
	if lo == hi {
		return -1, opError("WaitAny", fault.Invalidf("the range is empty, so the wait would never end"))
	}
	index := -1
	if err := s.wait(ctx, "WaitAny", lo, hi, cmp, func() bool { index = s.find(lo, hi, cmp, value, true); return index >= 0 }); err != nil {
		return -1, err
	}
	return index, nil
}

// TestAny returns what [Signals.WaitAny] would return at once, or else -1.
func (s *Signals) TestAny(lo, hi int, cmp Cmp, value int64) (int, error) {
	index := -1
	if _, err := s.test("TestAny", lo, hi, cmp, func() bool { index = s.find(lo, hi, cmp, value, true); return index >= 0 }); err != nil {
		return -1, err
	}
	return index, nil
}

// Consume waits until one of this rank's signals is at least n, and subtracts n in
// the same atomic step. So it loses no concurrent add, and several goroutines can
// share a signal as a semaphore.
func (s *Signals) Consume(ctx context.Context, index int, n int64) error {
	if n < 0 {
		return opError("Consume", fault.Invalidf("the amount is %d, and must not be negative", n))
	}
	return s.wait(ctx, "Consume", index, index+1, GE, func() bool { return s.core.Consume(index, n) })
}

// find returns the first signal for which the comparison gives want, or -1.
func (s *Signals) find(lo, hi int, cmp Cmp, value int64, want bool) int {
	for i := lo; i < hi; i++ {
		if cmp.holds(s.words[i].Load(), value) == want {
			return i
		}
	}
	return -1
}

func (s *Signals) vetRange(ctx context.Context, lo, hi int, cmp Cmp) *fault.Fault {
	x := s.exposed()
	if f := x.reach(ctx, x.comm.Rank(), lo, hi-lo); f != nil || cmp <= LE {
		return f
	}
	return fault.Invalidf("%v is no comparison", cmp)
}

func (s *Signals) wait(ctx context.Context, name string, lo, hi int, cmp Cmp, done func() bool) error {
	f := s.vetRange(ctx, lo, hi, cmp)
	if f == nil {
		f = s.core.Await(ctx, done)
	}
	return outcome(name, f)
}

func (s *Signals) test(name string, lo, hi int, cmp Cmp, done func() bool) (bool, error) {
	if f := s.vetRange(context.Background(), lo, hi, cmp); f != nil {
		return false, opError(name, f)
	}
	over, f := s.core.Try(done)
	return over, outcome(name, f)
}
