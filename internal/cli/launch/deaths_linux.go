package launch

import "golang.org/x/sys/unix"

// A deathWatch records the order in which ranks begin to die.
//
// The order of wait(2) will not do. A process is reported well after its sockets
// close, by when the peers that noticed may have exited too, and several
// finished children come back oldest first. So each rank holds a tripwire, the
// write end of a pipe, on a high descriptor. The kernel releases a dying
// process's files from the highest down, so the wire trips before any peer can
// know, and epoll queues the trips in order however late it is asked.
type deathWatch struct {
	epoll int
	order map[int]int // by rank
}

// tripwireFD is above the sockets of most ranks, and clear of the descriptors
// that shells take for themselves.
const tripwireFD = 200

func newDeathWatch() (*deathWatch, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &deathWatch{epoll, make(map[int]int)}, err
}

// tripwire returns the descriptor to give to rank and then close, until when it
// cannot trip. The other end stays open for the life of this process.
func (w *deathWatch) tripwire(rank int) (int, error) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return 0, err
	}
	hangup := unix.EpollEvent{Events: unix.EPOLLHUP | unix.EPOLLONESHOT, Fd: int32(rank)}
	return pipe[1], unix.EpollCtl(w.epoll, unix.EPOLL_CTL_ADD, pipe[0], &hangup)
}

// place returns the position among the dead of a rank that has been waited for.
func (w *deathWatch) place(rank int) int {
	var trips [64]unix.EpollEvent
	for {
		n, _ := unix.EpollWait(w.epoll, trips[:], 0)
		if n <= 0 {
			break
		}
		for _, trip := range trips[:n] {
			w.note(int(trip.Fd))
		}
	}
	w.note(rank) // a child of the rank may still hold its wire
	return w.order[rank]
}

func (w *deathWatch) note(rank int) {
	if _, dead := w.order[rank]; !dead {
		w.order[rank] = len(w.order)
	}
}
