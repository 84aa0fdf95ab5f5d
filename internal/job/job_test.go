package job

import (
	"errors"
	"testing"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/member"
)

// Close may come between a Split's exchange and its new engine.
func TestNoEngineAfterTheLastHasClosed(t *testing.T) {
	j := &Job{member: new(member.Member)}
	if _, err := j.NewEngine(1, []int{0}); !errors.Is(err, fault.ErrClosed) {
		t.Errorf("got %v, want %v", err, fault.ErrClosed)
	}
}
