package mem

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// A Mapping is a peer's region as this process sees it. All streams that
// receive the same region share one.
type Mapping struct {
	Bytes []byte

	key   regionKey
	users int
}

// A regionKey tells regions apart across processes. The inode alone would do,
// but that the numbers wrap.
type regionKey struct{ inode, id uint64 }

var mappings = struct {
	sync.Mutex
	byKey map[regionKey]*Mapping
}{byKey: map[regionKey]*Mapping{}}

// Map maps a peer's region, given its ID and descriptor. The descriptor remains
// the caller's to close.
func Map(id uint64, fd int) (*Mapping, error) {
	seals, err := unix.FcntlInt(uintptr(fd), unix.F_GET_SEALS, 0)
	if err != nil || seals&sizeSeals != sizeSeals {
		return nil, errors.New("the descriptor is not a sealed memfd")
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, err
	}

	mappings.Lock()
	defer mappings.Unlock()
	key := regionKey{stat.Ino, id}
	m := mappings.byKey[key]
	if m == nil {
		data, err := mapShared(fd, int(stat.Size))
		if err != nil {
			return nil, err
		}
		m = &Mapping{Bytes: data, key: key}
		mappings.byKey[key] = m
	}
	m.users++
	return m, nil
}

// Release undoes one call of [Map].
func (m *Mapping) Release() {
	if m.leave() {
		_ = unix.Munmap(m.Bytes)
	}
}

// leave reports whether the caller was the last user.
func (m *Mapping) leave() bool {
	mappings.Lock()
	defer mappings.Unlock()
	if m.users--; m.users == 0 {
		delete(mappings.byKey, m.key)
	}
	return m.users == 0
}
