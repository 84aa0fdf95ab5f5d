package mem

import (
	"cmp"
	"slices"
	"sync"
)

// A Layout collects the slices that a call reads and writes, to find those that
// get in each other's way.
type Layout struct{ uses []use }

type use struct {
	start, end uintptr
	written    bool
}

var layouts = sync.Pool{New: func() any { return new(Layout) }}

// NewLayout returns an empty layout, which Clashes disposes of.
func NewLayout() *Layout { return layouts.Get().(*Layout) }

// Add enters a slice.
func (l *Layout) Add(b []byte, written bool) {
	if len(b) > 0 {
		l.uses = append(l.uses, use{address(b), end(b), written})
	}
}

// Clashes reports whether a written slice shares a byte with any other.
func (l *Layout) Clashes() (clash bool) {
	slices.SortFunc(l.uses, func(a, b use) int { return cmp.Compare(a.start, b.start) })
	var usedUpTo, writtenUpTo uintptr
	for _, u := range l.uses {
		clash = clash || u.start < writtenUpTo || u.written && u.start < usedUpTo
		if usedUpTo = max(usedUpTo, u.end); u.written {
			writtenUpTo = usedUpTo
		}
	}
	l.uses = l.uses[:0]
	layouts.Put(l)
	return clash
}

// Distance returns how many bytes after the start of a that of b lies. It is
// negative if b starts first.
func Distance(a, b []byte) int { return int(address(b) - address(a)) }
