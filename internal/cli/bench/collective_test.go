package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func withData() []collective[byte] {
	return slices.DeleteFunc(collectives[byte](), func(c collective[byte]) bool { return !c.hasData() })
}

// The sizes give no element, fewer elements than ranks, and several periods.
func TestEveryCollective(t *testing.T) {
	for _, c := range withData() {
		for ranks, flags := range map[int]string{1: "-d int8", 2: "-d complex64 --alloc", 3: "-d half -r 2"} {
			if c.roundTrip && ranks == 1 {
				continue
			}
			t.Run(fmt.Sprint(c.name, "/", ranks), func(t *testing.T) {
				r := runJSON(t, ranks, c.name+" -b 0 -e 40K -f 40001 -o avg -w 0 --iters 1 "+flags)
				if r.Wrong == nil || *r.Wrong != 0 {
					t.Errorf("got %+v; want it checked and right", r)
				}
			})
		}
	}
}

func TestEveryCheckNoticesACallThatDoesNothing(t *testing.T) {
	// Of 60 elements and 3 ranks, how many a call writes on all ranks together.
	written := map[string]int{
		"reduce": 60, "reducescatter": 60, "reducescatterv": 60, "gather": 60, "gatherv": 60, "scatter": 60, "scatterv": 60,
		"exscan": 120, "broadcast": 120, "pingpong": 120,
		"allreduce": 180, "scan": 180, "allgather": 180, "allgatherv": 180, "alltoall": 180, "alltoallv": 180, "sendrecv": 180,
	}
	for _, c := range withData() {
		cfg := wrapped(t, c.name+" -b 240 -e 240 -r 1 --iters 1 --json", func(*args[float32], func(*args[float32]) error) error { return nil })
		out, err := runLocal(t, 3, cfg)
		if got := *decode(t, out).Rows[0].OutOfPlace.Wrong; err == nil || got != written[c.name] {
			t.Errorf("%s: %d wrong, error %v; want %d and an error", c.name, got, err, written[c.name])
		}
	}
}

func TestColumns(t *testing.T) {
	for _, want := range []struct {
		names             string
		size, count, root int
		op                string
		bus               float64
		inPlace           bool
	}{
		{"all_reduce", 88, 11, -1, "max", 1.5, true},
		{"reduce", 88, 11, 2, "max", 1, true},
		{"scan exscan", 88, 11, -1, "max", 1, true},
		{"broadcast", 88, 11, 2, "none", 1, true},
		{"reduce_scatter ReduceScatterV", 64, 2, -1, "max", 0.75, true},
		{"allgather allgatherv alltoall alltoallv", 64, 2, -1, "none", 0.75, true},
		{"gather gatherv scatter scatterv", 64, 2, 2, "none", 0.75, true},
		{"sendrecv pingpong", 88, 11, -1, "none", 1, false},
	} {
		for name := range strings.FieldsSeq(want.names) {
			r := runJSON(t, 4, name+" -b 90 -e 90 -d double -o max -r 2 -w 0 --iters 3 -c 0")
			w := r.Rows[0]
			if len(r.Rows) != 1 || r.Wrong != nil || w.Size != want.size || w.Count != want.count ||
				w.Type != "float64" || w.Op != want.op || w.Root != want.root || (w.InPlace != nil) != want.inPlace {
				t.Fatalf("%s: got %+v; want one unchecked row like %+v", name, r, want)
			}
			res, mean := w.OutOfPlace, w.OutOfPlace.BusBW
			if want.inPlace {
				mean = (mean + w.InPlace.BusBW) / 2
			}
			if res.Iters != 3 || !near(res.AlgBW*1e9, float64(w.Size)/(res.Micros*1e-6)) ||
				!near(res.BusBW, want.bus*res.AlgBW) || !near(r.AvgBusBW, mean) {
				t.Errorf("%s: columns disagree: %+v, mean %v", name, *res, r.AvgBusBW)
			}
		}
	}
}

func near(a, b float64) bool { return math.Abs(a/b-1) < 1e-9 }

func TestEachRootAndRoundedSizeOnce(t *testing.T) {
	var got []string
	for _, w := range runJSON(t, 3, "gather -d int8 -o all -b 1 -e 8 -r all -w 0 --iters 1").Rows {
		got = append(got, fmt.Sprint(w.Root, ":", w.Size))
	}
	if want := strings.Fields("0:3 0:6 1:3 1:6 2:3 2:6"); !slices.Equal(got, want) {
		t.Errorf("got root:size %v, want %v", got, want)
	}
}

func TestUnevenBlocks(t *testing.T) {
	got := newLayout(traits{cut: uneven}, 0, 3, noRoot, 61).blocks
	if want := []span{{0, 10}, {10, 30}, {30, 60}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
