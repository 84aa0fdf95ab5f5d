package launch

import (
	"bytes"
	"cmp"
	"io"
	"sync"
	"time"
)

const (
	// maxLine is how much of an unfinished line a stream keeps to itself.
	// A longer line is written as it comes, while other streams wait.
	maxLine = 1 << 20
	// maxHold bounds their wait for each further piece. The rank with the long
	// line may not finish it until a rank that is blocked on output has joined
	// a collective.
	maxHold = time.Second
)

// A console merges streams line by line. One lock covers both destinations,
// since they are often the same pipe, where only small writes are atomic.
type console struct {
	stdout, stderr io.Writer
	broken         chan error // receives a write error

	mu       sync.Mutex
	holder   *stream       // the stream whose line is partly written, if any
	released chan struct{} // closed when that line ends
	expiry   time.Time     // when other streams may end it
	scratch  []byte
}

func newConsole(stdout, stderr io.Writer) *console {
	return &console{stdout: cmp.Or(stdout, io.Discard), stderr: cmp.Or(stderr, io.Discard), broken: make(chan error, 1)}
}

// A stream is one rank's standard output or error. It accepts every write, so
// that a rank never blocks on a destination that is gone.
type stream struct {
	console *console
	dst     io.Writer
	prefix  string
	pending []byte // the start of a line
	long    bool   // some of the current line has been written
}

func (c *console) stream(dst io.Writer, prefix string) *stream {
	return &stream{console: c, dst: dst, prefix: prefix}
}

func (s *stream) Write(p []byte) (int, error) {
	whole := bytes.LastIndexByte(p, '\n') + 1
	if whole > 0 {
		s.emit(p[:whole])
	}
	s.pending = append(s.pending, p[whole:]...)
	if len(s.pending) >= maxLine {
		s.emit(nil)
	}
	return len(p), nil
}

// finish ends the last line if the rank did not.
func (s *stream) finish() {
	if s.long || len(s.pending) > 0 {
		s.emit([]byte{'\n'})
	}
}

// emit writes what is pending, then lines.
func (s *stream) emit(lines []byte) {
	text := append(s.pending, lines...) //nolint:gocritic // the buffer is reused below
	s.console.write(s, text)
	s.pending, s.long = text[:0], len(lines) == 0
}

// write passes on text, which is not empty, from s.
func (c *console) write(s *stream, text []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awaitTurn(s)

	out := c.scratch[:0]
	for line := range bytes.Lines(text) {
		if c.holder != s {
			out = append(out, s.prefix...)
		}
		out = append(out, line...)
		switch ended := line[len(line)-1] == '\n'; {
		case ended && c.holder == s:
			c.release()
		case !ended && c.holder == nil:
			c.holder, c.released = s, make(chan struct{})
		}
	}
	c.put(s.dst, out)
	c.scratch, c.expiry = out, time.Now().Add(maxHold) // after put, so a slow reader cuts no line
}

// awaitTurn returns when no other stream is in the middle of a line. It gives
// up the lock while it waits.
func (c *console) awaitTurn(s *stream) {
	for c.holder != nil && c.holder != s {
		released, left := c.released, time.Until(c.expiry)
		if left <= 0 {
			c.put(c.holder.dst, []byte{'\n'})
			c.release()
			return
		}
		c.mu.Unlock()
		select {
		case <-released:
		case <-time.After(left):
		}
		c.mu.Lock()
	}
}

func (c *console) release() {
	c.holder = nil
	close(c.released)
}

func (c *console) put(dst io.Writer, p []byte) {
	if _, err := dst.Write(p); err != nil {
		select {
		case c.broken <- err:
		default:
		}
	}
}
