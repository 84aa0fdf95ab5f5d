package shm

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/internal/transport/transporttest"
)

// A talker is one end of a stream, and the messages on the way to it.
type talker struct {
	*stream
	due [][]byte
}

func newTalkers(t *testing.T, budget int) (ends [2]*talker) {
	a, conn := subject.Connect(t)
	for i, r := range []*transporttest.Rank{a, subject.NewRank(t, conn)} {
		ends[i] = &talker{stream: r.Stream(1).Stream.(*stream)}
		ends[i].Endow(budget, 64<<10)
	}
	for _, end := range ends {
		for end.in == &silent {
			end.Peek()
		}
	}
	return ends
}

// The ends post and consume in a random order, while the numbers pass the point
// where they wrap.
func TestShuttlesAndCellsKeepOrder(t *testing.T) {
	ends, random := newTalkers(t, 512<<10), rand.New(rand.NewPCG(1, 2))
	for _, end := range ends {
		const start = 1<<32 - 1000
		end.sent, end.acked, end.consumed = start, start, start
		end.out.consumed.Store(start)
	}
	posted := 0
	for step := range 40_000 {
		i := random.IntN(2)
		end, peer := ends[i], ends[1-i]
		if random.IntN(100) < 30+40*(step/500%2) {
			payload := bytes.Repeat([]byte{byte(step)}, []int{0, 8, inlineBytes + 1, 9000}[random.IntN(4)])
			able := end.CanPost(len(payload))
			if end.Post(transport.Tag{A: uint64(len(payload))}, payload) != able {
				t.Fatalf("step %d: CanPost said %t", step, able)
			}
			if able {
				peer.due, posted = append(peer.due, payload), posted+1
			}
			continue
		}
		tag, payload := end.Peek()
		if (payload == nil) != (len(end.due) == 0) || payload != nil && (!bytes.Equal(payload, end.due[0]) || tag.A != uint64(len(payload))) {
			t.Fatalf("step %d: got %d bytes with tag %v, and %d messages are due", step, len(payload), tag, len(end.due))
		}
		if payload != nil {
			end.Release()
			end.due = end.due[1:]
		}
	}
	if posted < 5000 {
		t.Errorf("only %d messages were posted", posted)
	}
}

func TestCellComesBackWithTheAnswer(t *testing.T) {
	ends := newTalkers(t, 2*max(smallCell, mem.PageSize))
	question := make([]byte, 1000)
	for range 2 {
		if !ends[0].Post(transport.Tag{}, question) {
			t.Fatal("the budget has room for two cells")
		}
	}
	if ends[0].CanPost(len(question)) {
		t.Error("a third cell is over the budget")
	}
	_, read := ends[1].Peek()
	ends[1].Release()
	if cell := ends[1].Cell(len(question)); !mem.Same(cell, read) {
		t.Error("the answer does not go where the question was")
	}
}
