package shm

import (
	"errors"
	"slices"
	"sync"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
)

// regions is what the two ends of a stream know of each other's memory. Both
// lists are short: an arena and a few chunks of the heap.
type regions struct {
	shared []*mem.Region // ours that the peer has
	mapped []peerRegion
}

type peerRegion struct {
	id uint64
	*mem.Mapping
}

// share makes sure that the peer is given the region, and uses the occasion to
// let it forget those that are gone.
func (s *stream) share(region *mem.Region) bool {
	if slices.Contains(s.shared, region) {
		return true
	}
	s.shared = slices.DeleteFunc(s.shared, func(old *mem.Region) bool {
		gone := old.Closed()
		if gone {
			s.link.post(record{Kind: dropRegion, Stream: s.id, Region: old.ID})
		}
		return gone
	})
	if err := s.link.postRegion(record{Kind: addRegion, Stream: s.id}, region); err != nil {
		return s.fail(err)
	}
	s.shared = append(s.shared, region)
	return true
}

// view returns the bytes that a ref points at, or nil if its region is still
// on the way.
func (s *stream) view(r ref, size uint64) []byte {
	for _, region := range s.mapped {
		if region.id != r.region {
			continue
		}
		if limit := uint64(len(region.Bytes)); r.offset > limit || size > limit-r.offset {
			s.fail(errors.New("a message lies outside its region"))
			return nil
		}
		return region.Bytes[r.offset : r.offset+size]
	}
	_ = s.readInbox()
	return nil
}

// An inbox passes a stream's records from the link's reader to its user.
type inbox struct {
	mu      sync.Mutex
	records []delivery
	end     error // why no more will come
	bell    transport.Bell
}

type delivery struct {
	record
	mapping *mem.Mapping // nil unless the record came with a region
}

func (in *inbox) watch(b transport.Bell) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.bell = b
}

// update changes the inbox and wakes its watcher.
func (in *inbox) update(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
	in.bell.Ring()
}

// readInbox applies the records that have come, and returns the stream's end
// if there was none: the caller may have more to receive otherwise.
func (s *stream) readInbox() error {
	s.post.mu.Lock()
	defer s.post.mu.Unlock()
	if len(s.post.records) == 0 {
		return s.post.end
	}
	for _, d := range s.post.records {
		s.apply(d)
	}
	s.post.records = nil
	s.post.bell.Ring()
	return nil
}

func (s *stream) apply(d delivery) {
	if d.mapping == nil {
		// The outbox's region is first, and stays as long as the stream.
		if i := slices.IndexFunc(s.mapped, func(r peerRegion) bool { return r.id == d.Region }); i > 0 {
			s.mapped[i].Release()
			s.mapped = slices.Delete(s.mapped, i, i+1)
		}
		return
	}
	s.mapped = append(s.mapped, peerRegion{d.Region, d.mapping})
	if d.Kind != outboxAtOffset {
		return
	}
	if box := d.mapping.Bytes; len(s.mapped) > 1 || d.Offset%8 != 0 || d.Offset > uint64(len(box)-outboxBytes) {
		s.fail(errors.New("the peer's outbox is misplaced"))
	} else {
		s.in = outboxAt(box[d.Offset:])
	}
}

// unmap releases the peer's regions, those still in the inbox too.
func (s *stream) unmap() {
	_ = s.readInbox()
	for _, region := range s.mapped {
		region.Release()
	}
	s.mapped, s.in = nil, &silent
}
