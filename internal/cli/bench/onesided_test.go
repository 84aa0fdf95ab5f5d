package bench

import (
	"fmt"
	"math"
	"testing"
)

func TestEveryOneSidedOperation(t *testing.T) {
	for _, transport := range []string{"shm", "tcp"} {
		for ranks, flags := range map[int]string{2: "-d int8", 3: "-d complex128 --alloc"} {
			for _, op := range []string{"put", "put --producers 3", "get", "putreduce --producers 2", "putnotify", "fetchadd", "batch --batch 3"} {
				t.Run(fmt.Sprint(transport, "/", ranks, "/", op), func(t *testing.T) {
					t.Setenv("GOCCL_TRANSPORT", transport)
					r := runJSON(t, ranks, op+" -b 0 -e 40K -f 40001 -w 1 --iters 2 -c 2 "+flags)
					if r.Wrong == nil || *r.Wrong != 0 || r.Transports[0] != transport {
						t.Errorf("got %+v; want it checked and right, over %s", r, transport)
					}
				})
			}
		}
	}
}

func TestPutReduceOfEveryTypeAndOp(t *testing.T) {
	r := runJSON(t, 2, "putreduce -d all -o all -b 1K -e 1K -w 0 --iters 1")
	if r.Wrong == nil || *r.Wrong != 0 {
		t.Errorf("got %+v; want it checked and right", r)
	}
}

func TestEveryCheckNoticesALoopThatDoesNothing(t *testing.T) {
	// Of 60 elements, how many an iteration changes on both ranks together.
	for op, written := range map[string]int{
		"put --producers 3": 180, "get": 60, "putreduce": 60, "putnotify": 120, "fetchadd": 1, "batch": 60,
	} {
		cfg := parse(t, op+" -b 240 -e 240 --iters 1 --json")
		coll, err := findCollective[float32](cfg.collective.name)
		if err != nil {
			t.Fatal(err)
		}
		coll.loop = func(*site[float32], int) error { return nil }
		substitute(cfg, coll)
		out, err := runLocal(t, 2, cfg)
		if r := decode(t, out); err == nil || r.wrong() != written {
			t.Errorf("%s: %d wrong and error %v; want %d and an error", op, r.wrong(), err, written)
		}
	}
}

func TestRatesAgreeWithTheTime(t *testing.T) {
	put := runJSON(t, 2, "put -b 1K -e 1K --producers 2 --iters 3").Rows[0]
	if r := put.OneSided; r.CopyBW == nil || r.Build != nil || math.Abs(r.PerSecond*put.OutOfPlace.Micros-1e6) > 1 {
		t.Errorf("put: got %v for %v; want one operation per time, a copy and no phases", r, put.OutOfPlace)
	}
	batch := runJSON(t, 2, "batch -b 1K -e 1K --batch 5 --iters 3").Rows[0]
	if r := batch.OneSided; r.CopyBW != nil || *r.Build+*r.Commit+*r.Complete > batch.OutOfPlace.Micros*1.000001 {
		t.Errorf("batch: got %v for %v; want no copy, and phases that lie within the time", r, batch.OutOfPlace)
	}
}

func TestProducersCountTowardsMemory(t *testing.T) {
	if err := parse(t, "put -e 1G --producers 2").fits(2, 5<<30); err == nil {
		t.Error("6 GiB of buffers fit in 5")
	}
}
