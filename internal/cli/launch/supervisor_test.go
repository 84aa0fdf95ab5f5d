package launch

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// A stage stands in for two ranks, and records what the supervisor does to them.
type stage struct {
	ended   chan exit
	signals chan os.Signal
	reader  chan struct{} // flush waits for it, unless it is nil
	began   time.Time
	log     []string
}

func (s *stage) exits() <-chan exit { return s.ended }

func (s *stage) signal(sig syscall.Signal) { s.record(sig) }

func (s *stage) flush() {
	if s.reader != nil {
		<-s.reader
	}
}

func (s *stage) record(event any) {
	s.log = append(s.log, fmt.Sprintf("%v %v", time.Since(s.began), event))
}

// exit ends a rank after a delay.
func (s *stage) exit(delay time.Duration, rank, status int) {
	time.Sleep(delay)
	s.ended <- exit{rank: rank, status: status}
}

// send signals the launcher after a delay.
func (s *stage) send(delay time.Duration, sig syscall.Signal) {
	time.Sleep(delay)
	s.signals <- sig
}

// vanish ends the last process after a delay.
func (s *stage) vanish(delay time.Duration) {
	time.Sleep(delay)
	close(s.ended)
}

var supervisorTests = map[string]struct {
	keepGoing bool
	play      func(*stage)
	want      string
}{
	"survivors linger, then are stopped, then killed": {
		play: func(s *stage) { s.exit(0, 1, 7); s.exit(12*time.Second, 0, 137); s.vanish(0) },
		want: "1s terminated; 11s killed; 12s status 7: rank 1 exited with status 7",
	},
	"keep going": {
		keepGoing: true,
		play:      func(s *stage) { s.exit(0, 1, 7); s.exit(time.Hour, 0, 9); s.vanish(0) },
		want:      "1h0m0s terminated; 1h0m0s status 7: rank 1 exited with status 7",
	},
	"killing what the ranks left is no failure": {
		play: func(s *stage) { s.exit(0, 0, 0); s.exit(0, 1, 0); s.vanish(11 * time.Second) },
		want: "0s terminated; 10s killed",
	},
	"ranks outlast the grace period, and even SIGKILL": {
		play: func(s *stage) { s.send(0, syscall.SIGTERM) },
		want: "0s terminated; 10s killed; 13s status 143: killed the ranks that outlasted signal 15 (terminated)",
	},
	"a second Ctrl-C kills, but an echo does not": {
		play: func(s *stage) {
			s.send(0, syscall.SIGINT)
			s.send(time.Millisecond, syscall.SIGINT)
			s.send(time.Second, syscall.SIGINT)
			s.vanish(0)
		},
		want: "0s interrupt; 1.001s killed; 1.001s status 130: killed the ranks that outlasted signal 2 (interrupt)",
	},
	"a slow reader is waited for until a signal": {
		play: func(s *stage) {
			s.reader = make(chan struct{})
			s.vanish(0)
			s.send(time.Minute, syscall.SIGINT)
			time.Sleep(time.Minute)
			close(s.reader)
		},
		want: "1m1s status 130: dropped unread output after signal 2 (interrupt)",
	},
}

func TestSupervisor(t *testing.T) {
	for name, test := range supervisorTests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &stage{ended: make(chan exit), signals: make(chan os.Signal), began: time.Now()}
				job := spec{Ranks: 2, KeepGoing: test.keepGoing, Grace: 10 * time.Second}
				done := make(chan struct{})
				go func() {
					defer close(done)
					if verdict := supervise(job, s, newConsole(nil, nil), s.signals); verdict != nil {
						s.record(fmt.Sprintf("status %d: %v", verdict.Status, verdict))
					}
				}()
				test.play(s)
				<-done
				if got := strings.Join(s.log, "; "); got != test.want {
					t.Errorf("\n got %s\nwant %s", got, test.want)
				}
			})
		})
	}
}
