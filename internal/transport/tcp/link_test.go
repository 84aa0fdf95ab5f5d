package tcp

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/internal/transport/transporttest"
)

// eachSocket runs a test over the system's best socket, and the portable one.
func eachSocket(t *testing.T, test func(*testing.T, transporttest.Transport)) {
	pumped := func(conn net.Conn) (transport.Link, error) { return newLink(conn, newPumpedSocket) }
	t.Run("native", func(t *testing.T) { test(t, transporttest.Transport{Network: "tcp", NewLink: NewLink}) })
	t.Run("pumped", func(t *testing.T) { test(t, transporttest.Transport{Network: "tcp", NewLink: pumped}) })
}

func TestConformance(t *testing.T) {
	eachSocket(t, func(t *testing.T, tr transporttest.Transport) { tr.Run(t) })
}

func TestCloseGivesUpOnStoppedPeer(t *testing.T) {
	eachSocket(t, func(t *testing.T, tr transporttest.Transport) {
		r, peer := tr.Connect(t)
		r.Stream(1).Put(r.Message(1, 8))
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if r.Close(ctx); ctx.Err() == nil {
			t.Error("Close returned before the peer had read anything")
		}
		if _, err := io.ReadFull(peer, make([]byte, headerBytes+8)); err != nil {
			t.Errorf("reading the message: %v", err)
		}
	})
}

func TestStreamsAreForgotten(t *testing.T) {
	r, peer := transporttest.Transport{Network: "tcp", NewLink: NewLink}.Connect(t)
	r.Shut(1)
	write(t, peer, frame(header{stream: 1, kind: shutFrame}), frame(header{stream: 2, kind: shutFrame}))
	_ = r.Stream(2).End()
	r.Shut(2)
	r.Exit()
	if n := len(r.Link.(*link).streams); n != 0 {
		t.Errorf("%d streams are kept after both ends shut them", n)
	}
}

// A fullSocket takes and gives nothing, and notes what it is to watch for.
type fullSocket struct {
	socket
	writable bool
}

func (*fullSocket) read(_, _ []byte) (int, error)  { return 0, nil }
func (*fullSocket) write(_, _ []byte) (int, error) { return 0, nil }
func (s *fullSocket) watch(writable bool)          { s.writable = writable }
func (*fullSocket) close()                         {}

func TestWatchCoversLaterSend(t *testing.T) {
	sock := &fullSocket{}
	l, err := newLink(nil, func(net.Conn, func()) (socket, error) { return sock, nil })
	transporttest.Check(t, err)
	s, err := l.Open(1, nil)
	transporttest.Check(t, err)
	s.Watch(transport.NewBell())
	sent := s.Send(&transport.Message{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if l.Close(ctx); sent || !sock.writable {
		t.Errorf("on a full socket: sent is %t, and watching for room is %t", sent, sock.writable)
	}
}
