package bench

import (
	"time"

	"github.com/goccl/goccl"
)

// One-sided operations go from the origin to the target.
const (
	origin = 0
	target = 1
)

// oneSidedOps is the table of the one-sided operations. Each brings its own loop,
// because a call through a function value costs as much as a small put.
func oneSidedOps[T goccl.Number]() []collective[T] {
	return []collective[T]{{
		traits: traits{name: "put", oneSided: true, streamed: true, besideCopy: true, bus: once, want: fromOrigin},
		loop:   streams(putStream[T]),
	}, {
		traits: traits{name: "get", oneSided: true, bus: once, want: fromTarget},
		loop:   get[T],
	}, {
		traits: traits{name: "putreduce", oneSided: true, streamed: true, folds: firstTwo, bus: once, want: reducedOnTarget},
		loop:   streams(putReduceStream[T]),
	}, {
		traits: traits{name: "putnotify", oneSided: true, roundTrip: true, bus: once, want: fromPartner},
		loop:   putNotify[T],
	}, {
		traits: traits{name: "fetchadd", oneSided: true, bus: once},
		loop:   fetchAdd[T],
	}, {
		traits: traits{name: "batch", oneSided: true, batched: true, bus: once, want: fromOrigin},
		loop:   batch[T],
	}}
}

func putStream[T goccl.Number](s *site[T], offset, iters int) error {
	ctx, window, src := s.ctx, s.window, s.src
	for range iters {
		if _, err := window.StartPut(ctx, target, offset, src); err != nil {
			return err
		}
	}
	return nil
}

func putReduceStream[T goccl.Number](s *site[T], offset, iters int) error {
	for range iters {
		if _, err := goccl.StartPutReduce(s.ctx, s.window, target, offset, s.src, s.op); err != nil {
			return err
		}
	}
	return nil
}

// copyStream is putStream without the library, into the origin's own window.
func copyStream[T goccl.Number](s *site[T], offset, iters int) error {
	dst, src := s.window.Local()[offset:], s.src
	for range iters {
		copy(dst, src)
	}
	return nil
}

func get[T goccl.Number](s *site[T], iters int) error {
	dst := s.place(0)
	for range iters {
		if err := s.window.Get(s.ctx, dst, target, 0); err != nil {
			return err
		}
	}
	return nil
}

// putNotify runs on both ranks. Each sets the other's signal to the number of
// the round trip.
func putNotify[T goccl.Number](s *site[T], iters int) error {
	peer := origin + target - s.rank
	for range iters {
		s.count++
		if s.rank == target {
			if err := s.signal.Wait(s.ctx, 0, goccl.GE, s.count); err != nil {
				return err
			}
		}
		if _, err := s.window.StartPut(s.ctx, peer, 0, s.src, s.signal.Setting(0, s.count)); err != nil {
			return err
		}
		if s.rank == origin {
			if err := s.signal.Wait(s.ctx, 0, goccl.GE, s.count); err != nil {
				return err
			}
		}
	}
	return s.comm.Drain(s.ctx, peer)
}

func fetchAdd[T goccl.Number](s *site[T], iters int) (err error) {
	for range iters {
		if s.fetched, err = s.signal.FetchAdd(s.ctx, target, 0, 1); err != nil {
			return err
		}
	}
	s.count += int64(iters)
	return nil
}

// batch builds, commits and waits for one batch per iteration, and leaves the
// time that each phase took in the site.
func batch[T goccl.Number](s *site[T], iters int) error {
	s.phases = phases{}
	start := time.Now()
	lap := func(phase *time.Duration) { *phase += time.Since(start) - s.phases.total() }
	for range iters {
		for range s.cfg.batch {
			if err := s.window.BatchPut(s.batch, 0, s.src); err != nil {
				return err
			}
		}
		lap(&s.phases.build)
		event, err := s.batch.Commit(s.ctx)
		if err != nil {
			return err
		}
		lap(&s.phases.commit)
		if err := event.Wait(s.ctx); err != nil {
			return err
		}
		lap(&s.phases.complete)
	}
	return nil
}

type phases struct{ build, commit, complete time.Duration }

func (p phases) total() time.Duration { return p.build + p.commit + p.complete }
