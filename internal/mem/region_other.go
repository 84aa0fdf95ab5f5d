//go:build !linux

package mem

// Without a shared-memory transport no peer reaches a region, so it is
// ordinary memory.
type backing struct{}

func (r *Region) create(size int) error {
	r.data, r.file = make([]byte, size), backing{}
	return nil
}

func (r *Region) destroy() {}

func (r *Region) commit(_, _ int) error { return nil }

func (s Span) discard() error {
	clear(s.Bytes)
	return nil
}

func privatize([]byte) error { return nil }

func (s Span) forget() error { return nil }
