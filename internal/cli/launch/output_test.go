package launch

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A screen collects output. Its next write takes as long as delay.
type screen struct {
	text  []byte
	delay time.Duration
}

func (s *screen) Write(p []byte) (int, error) {
	time.Sleep(s.delay)
	s.text, s.delay = append(s.text, p...), 0
	return len(p), nil
}

// longLine is just too long for a stream to keep to itself.
var longLine = strings.Repeat("x", maxLine)

// shows checks the output, in which LONG stands for longLine.
func (s *screen) shows(t *testing.T, want string) {
	t.Helper()
	if got := strings.ReplaceAll(string(s.text), longLine, "LONG"); got != want {
		t.Errorf("output is %.200q, want %q", got, want)
	}
}

func twoStreams() (out *screen, a, b *stream) {
	out = new(screen)
	c := newConsole(out, out)
	return out, c.stream(c.stdout, "a: "), c.stream(c.stderr, "b: ")
}

func say(s *stream, text string) { _, _ = io.WriteString(s, text) }

func TestLinesStayWhole(t *testing.T) {
	out, a, b := twoStreams()
	say(a, "one ")
	say(b, "two\n\nthree ")
	say(a, "line\n")
	say(b, "unfinished")
	a.finish()
	b.finish()
	out.shows(t, "b: two\nb: \na: one line\nb: three unfinished\n")
}

func TestLongLineIsFinished(t *testing.T) {
	out, a, _ := twoStreams()
	say(a, longLine)
	out.shows(t, "a: LONG")
	a.finish()
	out.shows(t, "a: LONG\n")
}

func TestLongLineHoldsOthersWhileItGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, a, b := twoStreams()
		out.delay = 10 * maxHold
		say(a, longLine)
		go say(b, "short\n")
		for range 2 {
			time.Sleep(maxHold * 3 / 4)
			say(a, longLine)
		}
		say(a, " ends\nnext\n")
		synctest.Wait()
		out.shows(t, "a: LONGLONGLONG ends\na: next\nb: short\n")
	})
}

func TestStalledLongLineIsCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, a, b := twoStreams()
		say(a, longLine)
		say(b, "short\n")
		say(a, "rest\n")
		out.shows(t, "a: LONG\nb: short\na: rest\n")
	})
}
