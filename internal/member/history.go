package member

import (
	"slices"

	"github.com/goccl/goccl/internal/fault"
)

// history remembers the latest groups that this rank is not in at present:
// those that it closed, and those that failed before it had made them.
type history []record

const historyLength = 1024

type record struct {
	id     uint64
	status *Status // nil unless closed here
	fault  *fault.Fault
}

func (h *history) add(r record) {
	*h = append((*h)[max(0, len(*h)+1-historyLength):], r)
}

func (h history) find(id uint64) *record {
	if i := slices.IndexFunc(h, func(r record) bool { return r.id == id }); i >= 0 {
		return &h[i]
	}
	return nil
}

// takeFailure returns the early news for a new group, or nil.
func (h *history) takeFailure(id uint64) (f *fault.Fault) {
	if r := h.find(id); r != nil {
		f = r.fault
		*h = slices.DeleteFunc(*h, func(r record) bool { return r.id == id })
	}
	return f
}

// latest returns the status of the group that was closed last, or nil.
func (h history) latest() *groupStatus {
	for _, r := range slices.Backward(h) {
		if r.status != nil {
			return &groupStatus{r.id, *r.status}
		}
	}
	return nil
}
