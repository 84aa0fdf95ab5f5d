package mem

import (
	"errors"
	"sync"
)

// An Arena is a region that is handed out piece by piece and closed as a whole.
// It is safe for concurrent use.
type Arena struct {
	mu     sync.Mutex
	region *Region
	used   int
}

// NewArena reserves address space for an arena of the given size.
func NewArena(size int) (*Arena, error) {
	region, err := newRegion(size)
	if err != nil {
		return nil, err
	}
	return &Arena{region: region}, nil
}

// Take returns size zeroed bytes that start on a page. The caller commits what
// it uses.
func (a *Arena) Take(size int) (Span, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	start := a.used
	switch {
	case a.region.Closed():
		return Span{}, errors.New("the communicator's arena is closed")
	case size > len(a.region.data)-start:
		return Span{}, errors.New("the communicator's arena is used up")
	}
	a.used += roundUp(size, PageSize)
	return Span{a.region.data, a.region}.Slice(start, start+size), nil
}

// Close unmaps the arena. Peers that mapped it keep its contents.
func (a *Arena) Close() { a.region.close() }
