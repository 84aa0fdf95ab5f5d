package mem

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/goccl/goccl/internal/host"
	"github.com/goccl/goccl/internal/mem/memtest"
)

// peerView returns a span as a peer sees it.
func peerView(t *testing.T, s Span) []byte {
	m, err := Map(s.Region.ID, s.Region.Fd())
	check(t, err)
	t.Cleanup(m.Release)
	return m.Bytes[s.Offset():][:len(s.Bytes)]
}

func TestPeersShareOneMappingThatOutlivesTheArena(t *testing.T) {
	memtest.CheckLeaks(t)
	a := newArena(t, PageSize)
	span, err := a.Take(100)
	check(t, err)
	first, second := peerView(t, span), peerView(t, span)
	fill(span.Bytes, 1)
	if a.Close(); !Same(first, second) || !filled(first, 1) {
		t.Errorf("shared is %t, and the contents are %v", Same(first, second), first)
	}
}

func TestRegionsAreNamelessAndSealed(t *testing.T) {
	for name, region := range map[string]*Region{"heap": Lendable(alloc(t, 1)).Region, "arena": newArena(t, 1).region} {
		if path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", region.Fd())); !strings.HasPrefix(path, "/memfd:") {
			t.Errorf("the %s is the file %q (%v); it must not be in /dev/shm or elsewhere", name, path, err)
		}
		if unix.Ftruncate(region.Fd(), 0) == nil {
			t.Errorf("a peer can shrink the %s", name)
		}
	}
}

func TestMapRefusesOrdinaryFile(t *testing.T) {
	file, err := os.CreateTemp(t.TempDir(), "")
	check(t, err)
	defer file.Close()
	check(t, file.Truncate(int64(PageSize)))
	if _, err := Map(1, int(file.Fd())); err == nil {
		t.Error("a file that can shrink was mapped")
	}
}

func resident(t *testing.T, r *Region) int {
	var stat unix.Stat_t
	check(t, unix.Fstat(r.Fd(), &stat))
	return int(stat.Blocks) * 512
}

func TestPagesAreHeldFromCommitToFree(t *testing.T) {
	const size = 8 << 20
	if n := resident(t, newArena(t, size).region); n != 0 {
		t.Errorf("a new arena holds %d bytes", n)
	}
	region := Lendable(alloc(t, 1)).Region
	buf, err := Alloc(size)
	check(t, err)
	held := resident(t, region)
	check(t, Free(buf))
	if left := resident(t, region); held < size || left > size/2 {
		t.Errorf("the heap holds %d bytes after Alloc, and %d after Free", held, left)
	}
}

func TestCommitBeyondFreeMemoryIsAnError(t *testing.T) {
	size := 4 * host.FreeMemory()
	a, err := NewArena(int(size))
	if err != nil {
		t.Skipf("no address space for %d bytes: %v", size, err)
	}
	defer a.Close()
	// Without a descriptor, a Commit that goes ahead cannot exhaust the machine.
	span := Span{a.region.data, &Region{data: a.region.data, file: -1}}
	if err := span.Commit(); err == nil || !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("got %v", err)
	}
}

func TestReclaimLeavesThePeerOrphans(t *testing.T) {
	memtest.CheckLeaks(t)
	p := PageSize
	alloc(t, 1) // keeps the chunk
	buf, err := Alloc(4 * p)
	check(t, err)
	fill(buf, 1)
	peer := peerView(t, Lendable(buf))

	check(t, Reclaim(buf[p+1:2*p+1]))
	check(t, Reclaim(buf[2*p+1:3*p]))
	fill(peer, 2)
	if !filled(buf[p:3*p], 1) || !filled(buf[:p], 2) || !filled(buf[3*p:], 2) {
		t.Error("the pages under the slices, and only they, should be private and intact")
	}
	if Lendable(buf).Bytes != nil {
		t.Error("private pages are lendable")
	}

	check(t, Free(buf))
	next := alloc(t, 4*p)
	if fill(peer, 3); !filled(next, 0) {
		t.Error("the peer can write to a later allocation")
	}
}

func TestReclaimIgnoresOrdinaryMemory(t *testing.T) {
	buf := make([]byte, 4*PageSize)
	fill(buf, 1)
	if err := Reclaim(buf); err != nil || !filled(buf, 1) {
		t.Errorf("got %v, and intact is %t", err, filled(buf, 1))
	}
}
