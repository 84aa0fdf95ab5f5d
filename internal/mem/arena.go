package mem

import (
	"errors"
	"sync/atomic"
)

// An Arena is a region that is handed out piece by piece and closed as a whole.
// It is safe for concurrent use.
type Arena struct {
	region *Region
	used   atomic.Int64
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
	rounded := roundUp(size, PageSize)
	start := int(a.used.Add(int64(rounded))) - rounded
	if start+size > len(a.region.data) {
		return Span{}, errors.New("the communicator's arena is used up")
	}
	return Span{a.region.data, a.region}.Slice(start, start+size), nil
}

// Close unmaps the arena. Peers that mapped it keep its contents.
func (a *Arena) Close() { a.region.close() }
