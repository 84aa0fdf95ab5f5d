package shm

import (
	"sync"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
)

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

// take empties the inbox. It returns the end only once no record is left, since
// a record may let more be received, and it has the watcher look again for that.
func (in *inbox) take() (records []delivery, end error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.records) == 0 {
		return nil, in.end
	}
	records, in.records = in.records, nil
	in.bell.Ring()
	return records, nil
}
