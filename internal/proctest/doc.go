// Package proctest tests the public API with ranks that are real processes. It
// has only tests, and they need Linux.
//
// The test binary runs itself as each rank. A rank does nothing on its own: the
// test sends it steps, and meanwhile kills it, stops it or looks at it in /proc.
//
//	job := newJob(t, 3)
//	waiting := job.except(2).start(barriers(1)).blocked()
//	job[2].kill()
//	waiting.endWithin(time.Second).fail(goccl.ErrPeerLost, 2)
//
// Tests that need a tool or a privilege skip without it, unless CI=true. The
// ones that need gigabytes skip under -short and -race.
package proctest
