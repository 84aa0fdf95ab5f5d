package proctest

import (
	"fmt"
	"testing"

	"github.com/goccl/goccl"
)

func TestMismatchShowsBothCalls(t *testing.T) {
	overTransports(t, func(t *testing.T, transport string) {
		job := newJob(t, 2, transport)
		both := append(job[0].start(allReduce(1000)), job[1].start(allReduce(700))...)
		both.fail(goccl.ErrMismatch, 0, 1).saying("AllReduce", "1000", "700")
	})
}

func TestDataOutlivesItsSender(t *testing.T) {
	const buffered = 1024 // elements: the most that a send need not wait with
	for sender := range 2 {
		receiver := 1 - sender
		broadcast := perform(collective{"Broadcast", small, sender})
		for name, c := range map[string]struct{ give, take step }{
			"Send":      {send(message{receiver, buffered}), recv(message{sender, buffered})},
			"AnySource": {send(message{receiver, buffered}), recv(message{goccl.AnySource, buffered})},
			"Broadcast": {broadcast, broadcast},
		} {
			t.Run(fmt.Sprintf("%s/rank%d", name, sender), func(t *testing.T) {
				overTransports(t, func(t *testing.T, transport string) {
					job := newJob(t, 2, transport)
					job[sender].do(c.give, c.give, leave)
					job[sender].exit()
					job[receiver].do(c.take, c.take, leave)
				})
			})
		}
	}
}

func TestLeavingFailsOnlyCallsThatNeedTheRank(t *testing.T) {
	for _, leaver := range []int{0, 2} {
		t.Run(fmt.Sprint("rank", leaver), func(t *testing.T) {
			overTransports(t, func(t *testing.T, transport string) {
				job := newJob(t, 3, transport)
				job.do(allReduce(small))
				job[leaver].do(leave)
				job[leaver].exit()

				rest := job.except(leaver)
				a, b := rest[0], rest[1]
				a.start(recv(message{leaver, small})).endWithin(0).fail(goccl.ErrPeerLost, leaver)
				receiving := a.start(recv(message{goccl.AnySource, large})).blocked()
				b.do(send(message{a.rank, large}))
				receiving.succeed()
				rest.start(allReduce(small)).endWithin(0).fail(goccl.ErrPeerLost, leaver)
			})
		})
	}
}

func TestExitWithoutCloseIsALoss(t *testing.T) {
	overTransports(t, func(t *testing.T, transport string) {
		job := newJob(t, 3, transport)
		waiting := job[1].start(recv(message{0, small})).blocked()
		job[2].exit()
		waiting.endWithin(0).fail(goccl.ErrPeerLost, 2)
	})
}
