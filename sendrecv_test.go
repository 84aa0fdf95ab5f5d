package goccl_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/goccl/goccl"
)

type letter struct {
	From, To, Tag, Length int
	SharedSrc, SharedDst  bool
	Skew                  int
}

// Receives are started in another order than the sends, but in order within each
// pair and tag, and some before their message and some after.
func TestBatchesOfMessagesArriveWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranks := rapid.IntRange(1, 4).Draw(t, "ranks")
		rank := rapid.IntRange(0, ranks-1)
		letters := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) letter {
			return letter{
				rank.Draw(t, "from"), rank.Draw(t, "to"), rapid.IntRange(0, 2).Draw(t, "tag"), anyLength(9).Draw(t, "length"),
				rapid.Bool().Draw(t, "shared src"), rapid.Bool().Draw(t, "shared dst"), rapid.SampledFrom([]int{0, 0, 5}).Draw(t, "skew"),
			}
		}), 1, 40).Draw(t, "letters")
		receiveOrder := upTo(len(letters))
		slices.SortStableFunc(receiveOrder, func(a, b int) int { return letters[b].Tag - letters[a].Tag })
		early := rapid.IntRange(0, len(letters)).Draw(t, "receives before the sends")

		err := local(ranks, func(ctx context.Context, c *goccl.Comm) error {
			memory := pantry{comm: c}
			var checks []func() error
			receive := func(indices []int) {
				for _, i := range indices {
					if l := letters[i]; l.To == c.Rank() {
						memory.shared, memory.skew = l.SharedDst, l.Skew
						dst := memory.copyOf(make([]uint32, l.Length+1))
						r := goccl.StartRecv(ctx, c, dst, l.From, l.Tag)
						checks = append(checks, func() error {
							return errors.Join(r.Wait(), same("dst", dst, append(noise(l.Length, i), 0)),
								same("status", []goccl.Status{r.Status()}, []goccl.Status{{Source: l.From, Tag: l.Tag, Len: l.Length}}))
						})
					}
				}
			}
			receive(receiveOrder[:early])
			for i, l := range letters {
				if l.From == c.Rank() {
					memory.shared, memory.skew = l.SharedSrc, l.Skew
					checks = append(checks, goccl.StartSend(ctx, c, memory.copyOf(noise(l.Length, i)), l.To, l.Tag).Wait)
				}
			}
			err := c.Barrier(ctx)
			receive(receiveOrder[early:])
			for _, check := range checks {
				err = errors.Join(err, check())
			}
			return errors.Join(err, memory.free())
		}, goccl.WithTransport(rapid.SampledFrom(transports()).Draw(t, "transport")))
		if err != nil {
			t.Fatal(err)
		}
	})
}

// Three rounds use more credit than there is at once.
func TestSmallSendsDoNotWaitForTheirReceives(t *testing.T) {
	const messages, length = 45, 1024
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) (err error) {
		buf := make([]uint32, length)
		for round := range 3 {
			for _, to := range []int{0, 1} {
				for i := range messages {
					copy(buf, noise(length, round, i))
					err = errors.Join(err, goccl.Send(ctx, c, buf, to))
				}
			}
			err = errors.Join(err, c.Barrier(ctx))
			for _, from := range []int{0, 1} {
				for i := range messages {
					err = errors.Join(err, goccl.Recv(ctx, c, buf, from), same("message", buf, noise(length, round, i)))
				}
			}
			err = errors.Join(err, c.Barrier(ctx))
		}
		return err
	})
}

func TestSendsOutliveTheirSender(t *testing.T) {
	const messages = 1000
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) (err error) {
		if c.Rank() == 0 {
			for i := range messages {
				err = errors.Join(err, goccl.Send(ctx, c, []int{i}, 1))
			}
			return errors.Join(err, c.Close())
		}
		time.Sleep(20 * time.Millisecond)
		got := []int{0}
		for i := range messages {
			err = errors.Join(err, goccl.Recv(ctx, c, got, 0), same("message", got, []int{i}))
		}
		return errors.Join(err,
			expect(goccl.Recv(ctx, c, got, 0), goccl.ErrPeerLost, "rank 0"),
			expect(goccl.Send(ctx, c, got, 0), goccl.ErrPeerLost, "rank 0"),
			expect(goccl.Recv(ctx, c, got, goccl.AnySource), goccl.ErrPeerLost, "all other ranks"),
			goccl.Send(ctx, c, got, 1), goccl.Recv(ctx, c, got, 1))
	})
}

func TestServerHearsEveryClientInOrder(t *testing.T) {
	const requests = 300
	onEachTransport(t, 4, func(ctx context.Context, c *goccl.Comm) (err error) {
		if c.Rank() > 0 {
			for i := range requests {
				err = errors.Join(err, goccl.SendTag(ctx, c, noise(i*i%9000, c.Rank(), i), 0, i))
			}
			return err
		}
		next := make([]int, c.Size())
		for range requests * (c.Size() - 1) {
			got, status, err := goccl.RecvNew[uint32](ctx, c, goccl.AnySource, goccl.AnyTag)
			if err != nil {
				return err
			}
			i := next[status.Source]
			next[status.Source]++
			if status.Tag != i || status.Len != len(got) {
				return fmt.Errorf("message %d has %d elements and the status %+v", i, len(got), status)
			}
			if err := same("message", got, noise(i*i%9000, status.Source, i)); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestGoroutinesTalkBesideCollectives(t *testing.T) {
	const talkers, rounds = 6, 60
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
		errs := make([]error, talkers+1)
		var group sync.WaitGroup
		for tag := range talkers {
			group.Go(func() {
				for i := 0; i < rounds && errs[tag] == nil; i++ {
					ball := noise(i*tag*97, tag, i)
					if i%2 == c.Rank() {
						errs[tag] = goccl.SendTag(ctx, c, ball, 1-c.Rank(), tag)
						continue
					}
					got := make([]uint32, len(ball))
					_, err := goccl.RecvTag(ctx, c, got, 1-c.Rank(), tag)
					errs[tag] = errors.Join(err, same("ball", got, ball))
				}
			})
		}
		for range rounds {
			errs[talkers] = errors.Join(errs[talkers], stillWorks(ctx, c))
		}
		group.Wait()
		return errors.Join(errs...)
	})
}

func TestStartedSendGoesOnWhileItsRankIsElsewhere(t *testing.T) {
	message := noise(1 << 20)
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
		if c.Rank() == 0 {
			r := goccl.StartSend(ctx, c, message, 1, 0)
			return errors.Join(c.Barrier(ctx), r.Wait())
		}
		got := make([]uint32, len(message))
		return errors.Join(goccl.Recv(ctx, c, got, 0), same("message", got, message), c.Barrier(ctx))
	})
}

func TestUnmatchedReceiveEndsHarmlessly(t *testing.T) {
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
		peer, untouched, got := 1-c.Rank(), []int{0}, []int{0}
		short, stop := context.WithTimeout(ctx, 10*time.Millisecond)
		defer stop()
		started := goccl.StartRecv(short, c, untouched, peer, 0)
		err := expect(goccl.Recv(short, c, untouched, goccl.AnySource), context.DeadlineExceeded)
		return errors.Join(err, c.Barrier(ctx), goccl.Send(ctx, c, []int{7}, peer), goccl.Recv(ctx, c, got, peer),
			expect(started.Wait(), context.DeadlineExceeded), same("got", got, []int{7}), same("untouched", untouched, []int{0}))
	})
}

func TestNoTimeoutOutwaitsTheSetting(t *testing.T) {
	const timeout = 400 * time.Millisecond
	err := local(2, func(ctx context.Context, c *goccl.Comm) error {
		patient, buf := goccl.NoTimeout(ctx), []int{1}
		if c.Rank() == 0 {
			return errors.Join(goccl.Recv(patient, c, buf, 1), c.Barrier(patient))
		}
		for range 2 {
			if err := expect(goccl.Recv(ctx, c, buf, 0), context.DeadlineExceeded, "rank 0", "GOCCL_TIMEOUT"); err != nil {
				return err
			}
		}
		return errors.Join(goccl.Send(patient, c, buf, 0), c.Barrier(patient))
	}, goccl.WithTimeout(timeout))
	if err != nil {
		t.Fatal(err)
	}
}

func TestCancelledLongSendFailsTheCommunicator(t *testing.T) {
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
		if err := errors.Join(goccl.Send(ctx, c, []int{1}, 1-c.Rank()), goccl.Recv(ctx, c, []int{0}, 1-c.Rank())); err != nil {
			return err
		}
		if c.Rank() == 1 {
			_, err := goccl.RecvTag(ctx, c, []int{0}, 0, 1)
			return expect(err, goccl.ErrAborted, "rank 0 was cancelled")
		}
		short, cancel := context.WithCancel(ctx)
		r := goccl.StartSend(short, c, make([]byte, 1<<20), 1, 0)
		cancel()
		return expect(r.Wait(), context.Canceled, "a send of 1048576 × uint8")
	})
}

func TestCloseEndsAWaitingReceive(t *testing.T) {
	onEachTransport(t, 1, func(ctx context.Context, c *goccl.Comm) error {
		r := goccl.StartRecv(ctx, c, []int{0}, goccl.AnySource, goccl.AnyTag)
		if r.Test() {
			return errors.New("the receive is over without a message")
		}
		result := make(chan error)
		go func() { result <- r.Wait() }()
		return errors.Join(c.Close(), expect(<-result, goccl.ErrClosed))
	})
}

// A piece for rank 1 is staged while short messages fill its stream. Meanwhile a
// message to rank 2 goes round the stage that the two share.
func TestStagedPieceSurvivesAFullStream(t *testing.T) {
	const shorts = 29 // as many as a stream over shared memory holds
	messages := [][]uint32{1: noise(1<<18, 1), 2: noise(1<<21, 2)}
	onEachTransport(t, 3, func(ctx context.Context, c *goccl.Comm) (err error) {
		got := make([]uint32, len(messages[c.Rank()]))
		for round := 0; round < 100 && err == nil; round++ {
			switch c.Rank() {
			case 0:
				first := goccl.StartSend(ctx, c, messages[1], 1, 1)
				err = errors.Join(c.Barrier(ctx), c.Barrier(ctx))
				for range shorts - round%3 {
					err = errors.Join(err, goccl.Send(ctx, c, []int{1}, 1))
				}
				err = errors.Join(err, goccl.SendTag(ctx, c, messages[2], 2, 1), first.Wait())
			case 1:
				err = c.Barrier(ctx)
				r := goccl.StartRecv(ctx, c, got, 0, 1)
				r.Test()
				err = errors.Join(err, c.Barrier(ctx))
				time.Sleep(3 * time.Millisecond)
				for range shorts - round%3 {
					err = errors.Join(err, goccl.Recv(ctx, c, []int{0}, 0))
				}
				err = errors.Join(err, r.Wait())
			case 2:
				err = errors.Join(c.Barrier(ctx), c.Barrier(ctx), goccl.StartRecv(ctx, c, got, 0, 1).Wait())
			}
			err = errors.Join(err, same("message", got, messages[c.Rank()]))
		}
		return err
	})
}

// Rank 0 stays out, and part of the message is still to come when it is claimed.
func TestMismatchWithAHalfArrivedMessage(t *testing.T) {
	for _, ahead := range []int{6, 7} {
		onEachTransport(t, 3, func(ctx context.Context, c *goccl.Comm) error {
			if c.Rank() == 0 {
				return nil
			}
			peer := 3 - c.Rank()
			if err := errors.Join(goccl.Send(ctx, c, []int{1}, peer), goccl.Recv(ctx, c, []int{0}, peer)); err != nil {
				return err
			}
			if c.Rank() == 1 {
				time.Sleep(5 * time.Millisecond)
				for range ahead {
					_ = goccl.SendTag(ctx, c, []int{1}, peer, 3)
				}
				_ = goccl.SendTag(ctx, c, make([]byte, 200<<10), peer, 1)
				return expect(goccl.Recv(ctx, c, []int{0}, peer), goccl.ErrMismatch)
			}
			time.Sleep(20 * time.Millisecond)
			other := goccl.StartRecv(ctx, c, []int{0}, peer, 2)
			other.Test()
			_, err := goccl.RecvTag(ctx, c, []byte{0}, peer, 1)
			return errors.Join(expect(err, goccl.ErrMismatch), expect(other.Wait(), goccl.ErrMismatch))
		})
	}
}

func TestPollingNoticesARankThatLeft(t *testing.T) {
	for _, from := range []int{1, goccl.AnySource} {
		onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) error {
			if c.Rank() == 1 {
				return nil
			}
			ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
			defer cancel()
			r := goccl.StartRecv(ctx, c, []int{0}, from, 0)
			for over := false; !over; {
				over = r.Test()
			}
			return expect(r.Wait(), goccl.ErrPeerLost)
		})
	}
}

func TestOtherTrafficDoesNotHideARankThatLeft(t *testing.T) {
	onEachTransport(t, 3, func(ctx context.Context, c *goccl.Comm) (err error) {
		over := []bool{false}
		switch c.Rank() {
		case 0:
			short, cancel := context.WithTimeout(ctx, 5*time.Second)
			defer cancel()
			var ended atomic.Bool
			result := make(chan error, 1)
			go func() {
				result <- goccl.Recv(short, c, []int{0}, 2)
				ended.Store(true)
			}()
			for err == nil && !over[0] {
				err = errors.Join(goccl.Send(ctx, c, []bool{ended.Load()}, 1), goccl.Recv(ctx, c, over, 1))
			}
			return errors.Join(err, expect(<-result, goccl.ErrPeerLost, "rank 2"))
		case 1:
			for err == nil && !over[0] {
				err = errors.Join(goccl.Recv(ctx, c, over, 0), goccl.Send(ctx, c, over, 0))
			}
		}
		return err
	})
}

// Rank 0 receives everything at once, but the credit that it returns queues behind
// its own messages, which rank 1 leaves for last.
func TestSmallSendsDoNotWaitForCreditInTraffic(t *testing.T) {
	const backlog, rounds, messages = 1000, 8, 40
	onEachTransport(t, 2, func(ctx context.Context, c *goccl.Comm) (err error) {
		buf := make([]uint32, 1024)
		for i := 0; i < backlog && c.Rank() == 0; i++ {
			err = errors.Join(err, goccl.Send(ctx, c, []int{i}, 1))
		}
		for round := 0; round < rounds && err == nil; round++ {
			time.Sleep(10 * time.Millisecond)
			for i := 0; i < messages && c.Rank() == 1 && err == nil; i++ {
				copy(buf, noise(len(buf), round, i))
				err = goccl.Send(ctx, c, buf, 0)
			}
			err = errors.Join(err, c.Barrier(ctx))
			for i := 0; i < messages && c.Rank() == 0 && err == nil; i++ {
				err = errors.Join(goccl.Recv(ctx, c, buf, 1), same("message", buf, noise(len(buf), round, i)))
			}
			err = errors.Join(err, c.Barrier(ctx))
		}
		for i, got := 0, []int{0}; i < backlog && c.Rank() == 1 && err == nil; i++ {
			err = errors.Join(goccl.Recv(ctx, c, got, 0), same("message", got, []int{i}))
		}
		return err
	}, goccl.WithTimeout(5*time.Second))
}

// There are more messages than a stream holds, and no receive until Close is over.
func TestCloseDoesNotWaitForReceives(t *testing.T) {
	const messages = 1000
	onEachTransport(t, 2, func(ctx context.Context, world *goccl.Comm) error {
		c, err := world.Split(ctx, 0, 0)
		if err != nil {
			return err
		}
		if c.Rank() == 0 {
			for i := range messages {
				err = errors.Join(err, goccl.Send(ctx, c, []int{i}, 1))
			}
			return errors.Join(err, c.Close(), world.Barrier(ctx))
		}
		err = world.Barrier(ctx)
		for i, got := 0, []int{0}; i < messages && err == nil; i++ {
			err = errors.Join(goccl.Recv(ctx, c, got, 0), same("message", got, []int{i}))
		}
		return err
	}, goccl.WithPeerTimeout(10*time.Second))
}
