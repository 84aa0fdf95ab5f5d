package proctest

import (
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// patience is how long a step may take before it counts as hung.
	patience = 2 * time.Minute
	// slack is added to every deadline that the library promises, for the sake
	// of a loaded machine.
	slack = 3 * time.Second
)

// A call is one step on one rank.
type call struct {
	*process
	begun, done chan struct{}

	// Set once done is closed.
	reply
	ended time.Time
}

func (c *call) hear(r reply) {
	if !r.Done {
		close(c.begun)
		return
	}
	c.reply, c.ended = r, time.Now()
	close(c.done)
}

// await waits for begun or done. A rank that hangs is made to dump its stacks.
func (c *call) await(event chan struct{}) {
	c.t.Helper()
	select {
	case <-event:
	case <-time.After(patience):
		_ = c.cmd.Process.Signal(syscall.SIGQUIT)
		c.resume()
		<-c.gone
	case <-c.gone:
	}
	if !closed(event) {
		c.t.Fatalf("rank %d hung or died in a step: %v", c.rank, c.cmd.ProcessState)
	}
}

func closed(event chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

// calls are steps in progress. Their methods end the test if it is not as they
// say, and return the calls for further questions.
type calls []*call

// each waits for the calls in turn, and has judge look at them.
func (cs calls) each(judge func(*call) bool, want string, args ...any) calls {
	cs[0].t.Helper()
	for _, c := range cs {
		if c.await(c.done); !judge(c) {
			got := []any{c.rank, c.Error, c.Blamed}
			c.t.Fatalf("rank %d got error %q blaming %v, want "+want, append(got, args...)...)
		}
	}
	return cs
}

// blocked returns once the ranks have gone to sleep inside their calls.
func (cs calls) blocked() calls {
	cs[0].t.Helper()
	deadline := time.Now().Add(patience)
	for quiet := 0; quiet < 3; quiet++ {
		cs.goOnFor(5 * time.Millisecond)
		if slices.ContainsFunc(cs, (*call).busy) {
			quiet = 0
		}
		if time.Now().After(deadline) {
			cs[0].t.Fatal("the waiting ranks never went to sleep")
		}
	}
	return cs
}

// goOnFor lets time pass, in which none of the calls may end.
func (cs calls) goOnFor(d time.Duration) calls {
	cs[0].t.Helper()
	time.Sleep(d)
	for _, c := range cs {
		if closed(c.done) {
			c.t.Fatalf("rank %d should be waiting, but returned error %q", c.rank, c.Error)
		}
	}
	return cs
}

func (cs calls) succeed() calls {
	cs[0].t.Helper()
	return cs.each(func(c *call) bool { return c.Error == "" }, "success")
}

// fail checks the kind of the errors, and that they blame exactly these ranks.
func (cs calls) fail(kind error, blamed ...int) calls {
	cs[0].t.Helper()
	return cs.each(func(c *call) bool { return c.is(kind) && slices.Equal(c.Blamed, blamed) }, "%q blaming %v", kind, blamed)
}

func (c *call) is(kind error) bool { return slices.Contains(c.Kinds, kind.Error()) }

// saying checks that the errors contain all the phrases.
func (cs calls) saying(phrases ...string) {
	cs[0].t.Helper()
	for _, phrase := range phrases {
		cs.each(func(c *call) bool { return strings.Contains(c.Error, phrase) }, "it to say %q", phrase)
	}
}

// endWithin checks that the calls end no later than promised from now.
func (cs calls) endWithin(promised time.Duration) calls {
	cs[0].t.Helper()
	deadline := time.Now().Add(promised + slack)
	return cs.each(func(c *call) bool { return c.ended.Before(deadline) }, "it within %v", promised)
}

// answer returns what all the ranks answered.
func (cs calls) answer() string {
	cs[0].t.Helper()
	for _, c := range cs.succeed() {
		if c.Answer != cs[0].Answer {
			c.t.Fatalf("rank %d answered %s, but rank %d %s", c.rank, c.Answer, cs[0].rank, cs[0].Answer)
		}
	}
	return cs[0].Answer
}
