package mem

import (
	"sync"
	"testing"
)

// A stampedWord is a sequence lock, which needs each Store to happen, in order.
type stampedWord struct{ stamp, word Flag }

func (s *stampedWord) set(n uint64) {
	s.stamp.Store(0)
	s.word.Store(n)
	s.stamp.Store(n)
}

func TestFlagKeepsEveryStoreInOrder(t *testing.T) {
	const last = 200_000
	var s stampedWord
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for n := range uint64(last) {
			s.set(n + 1)
		}
	})
	for stamp := uint64(0); stamp != last; {
		stamp = s.stamp.Load()
		if word := s.word.Load(); stamp != 0 && stamp == s.stamp.Load() && word != stamp {
			t.Fatalf("word %d has stamp %d", word, stamp)
		}
	}
}
