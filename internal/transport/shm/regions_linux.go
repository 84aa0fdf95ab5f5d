package shm

import (
	"errors"
	"slices"

	"github.com/goccl/goccl/internal/mem"
)

// regions is what the two ends of a stream know of each other's memory. Both
// lists are short: an arena and a few chunks of the heap.
type regions struct {
	shared []*mem.Region // ours that the peer has
	mapped []peerRegion
	gifts  []*mem.Mapping // that Shared has yet to return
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

func (s *stream) Share(region *mem.Region) error {
	return s.link.postRegion(record{Kind: giveRegion, Stream: s.id}, region)
}

func (s *stream) Shared() (gift *mem.Mapping) {
	if _ = s.readInbox(); len(s.gifts) > 0 {
		gift, s.gifts = s.gifts[0], s.gifts[1:]
	}
	return gift
}

// view returns the bytes that a ref points at, or nil if its region is still
// on the way.
func (s *stream) view(r ref, size uint64) []byte {
	for _, region := range s.mapped {
		if region.id != r.region {
			continue
		}
		if !fits(r.offset, size, region.Bytes) {
			return s.refuse("a message lies outside its region")
		}
		return region.Bytes[r.offset : r.offset+size]
	}
	_ = s.readInbox()
	return nil
}

// fits reports whether a stretch that the peer has named lies within a region.
func fits(offset, size uint64, region []byte) bool {
	limit := uint64(len(region))
	return offset <= limit && size <= limit-offset
}

// readInbox applies the records that have come, or returns the stream's end.
func (s *stream) readInbox() error {
	records, end := s.post.take()
	for _, d := range records {
		s.apply(d)
	}
	return end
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
	if d.Kind == giveRegion {
		s.gifts = append(s.gifts, d.mapping)
		return
	}
	s.mapped = append(s.mapped, peerRegion{d.Region, d.mapping})
	if d.Kind != outboxAtOffset {
		return
	}
	if len(s.mapped) > 1 || d.Offset%8 != 0 || !fits(d.Offset, uint64(outboxBytes), d.mapping.Bytes) {
		s.fail(errors.New("the peer's outbox is misplaced"))
	} else {
		s.in = outboxAt(d.mapping.Bytes[d.Offset:])
	}
}

// unmap releases the peer's regions, those still in the inbox too.
func (s *stream) unmap() {
	_ = s.readInbox()
	for _, region := range s.mapped {
		region.Release()
	}
	for _, gift := range s.gifts {
		gift.Release()
	}
	s.mapped, s.gifts, s.in = nil, nil, &silent
}
