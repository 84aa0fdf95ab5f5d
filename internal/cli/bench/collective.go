package bench

import (
	"fmt"
	"strings"

	"github.com/goccl/goccl"
)

// A collective is something to measure, on elements of type T. The two
// patterns of sends and receives count as collectives here, and so do the
// one-sided operations, which have a loop in place of a call.
type collective[T goccl.Number] struct {
	traits
	call func(*args[T]) error
	loop loop[T]
}

// collectives is the table of all that bench measures call by call. It is a
// function because a variable cannot be generic.
func collectives[T goccl.Number]() []collective[T] {
	return []collective[T]{{
		traits: traits{name: "allreduce", folds: allRanks, bus: othersTwice, want: reduced},
		call:   func(a *args[T]) error { return goccl.AllReduce(a.ctx, a.comm, a.dst, a.src, a.op) },
	}, {
		traits: traits{name: "reduce", folds: allRanks, rooted: true, bus: once, want: onRoot(reduced)},
		call:   func(a *args[T]) error { return goccl.Reduce(a.ctx, a.comm, a.dst, a.src, a.op, a.root) },
	}, {
		traits: traits{name: "reducescatter", folds: allRanks, cut: even, bus: others, want: reducedBlock},
		call:   func(a *args[T]) error { return goccl.ReduceScatter(a.ctx, a.comm, a.dsts[a.rank], a.src, a.op) },
	}, {
		traits: traits{name: "reducescatterv", folds: allRanks, cut: uneven, bus: others, want: reducedBlock},
		call:   func(a *args[T]) error { return goccl.ReduceScatterV(a.ctx, a.comm, a.dsts[a.rank], a.srcs, a.op) },
	}, {
		traits: traits{name: "scan", folds: upToSelf, bus: once, want: reduced},
		call:   func(a *args[T]) error { return goccl.Scan(a.ctx, a.comm, a.dst, a.src, a.op) },
	}, {
		traits: traits{name: "exscan", folds: beforeSelf, bus: once, want: reducedPastFirst},
		call:   func(a *args[T]) error { return goccl.ExScan(a.ctx, a.comm, a.dst, a.src, a.op) },
	}, {
		traits: traits{name: "broadcast", rooted: true, bus: once, want: fromRoot},
		call:   broadcast[T],
	}, {
		traits: traits{name: "allgather", cut: even, bus: others, want: gathered},
		call:   func(a *args[T]) error { return goccl.AllGather(a.ctx, a.comm, a.dst, a.srcs[a.rank]) },
	}, {
		traits: traits{name: "allgatherv", cut: uneven, bus: others, want: gathered},
		call:   func(a *args[T]) error { return goccl.AllGatherV(a.ctx, a.comm, a.dsts, a.srcs[a.rank]) },
	}, {
		traits: traits{name: "gather", rooted: true, cut: even, bus: others, want: onRoot(gathered)},
		call:   func(a *args[T]) error { return goccl.Gather(a.ctx, a.comm, a.dst, a.srcs[a.rank], a.root) },
	}, {
		traits: traits{name: "gatherv", rooted: true, cut: uneven, bus: others, want: onRoot(gathered)},
		call:   func(a *args[T]) error { return goccl.GatherV(a.ctx, a.comm, a.dsts, a.srcs[a.rank], a.root) },
	}, {
		traits: traits{name: "scatter", rooted: true, cut: even, bus: others, want: scattered},
		call:   func(a *args[T]) error { return goccl.Scatter(a.ctx, a.comm, a.dsts[a.rank], a.src, a.root) },
	}, {
		traits: traits{name: "scatterv", rooted: true, cut: uneven, bus: others, want: scattered},
		call:   func(a *args[T]) error { return goccl.ScatterV(a.ctx, a.comm, a.dsts[a.rank], a.srcs, a.root) },
	}, {
		traits: traits{name: "alltoall", cut: even, bus: others, want: transposed},
		call:   func(a *args[T]) error { return goccl.AllToAll(a.ctx, a.comm, a.dst, a.src) },
	}, {
		traits: traits{name: "alltoallv", cut: unevenByPair, bus: others, want: gathered},
		call:   func(a *args[T]) error { return goccl.AllToAllV(a.ctx, a.comm, a.dsts, a.srcs) },
	}, {
		traits: traits{name: "sendrecv", outOfPlaceOnly: true, bus: once, want: fromPrevious},
		call:   sendRecv[T],
	}, {
		traits: traits{name: "pingpong", outOfPlaceOnly: true, roundTrip: true, bus: once, want: fromPartner},
		call:   pingPong[T],
	}, {
		traits: traits{name: "barrier"},
		call:   func(a *args[T]) error { return a.comm.Barrier(a.ctx) },
	}}
}

func broadcast[T goccl.Number](a *args[T]) error {
	if a.rank == a.root {
		return goccl.Broadcast(a.ctx, a.comm, a.src, a.root)
	}
	return goccl.Broadcast(a.ctx, a.comm, a.dst, a.root)
}

// sendRecv passes every rank's src one step around the ring.
func sendRecv[T goccl.Number](a *args[T]) error {
	return goccl.WaitAll(
		goccl.StartRecv(a.ctx, a.comm, a.dst, a.previous(), 0),
		goccl.StartSend(a.ctx, a.comm, a.src, a.next(), 0),
	)
}

// pingPong is a message from rank 0 to rank 1, and one in reply.
func pingPong[T goccl.Number](a *args[T]) error {
	switch a.rank {
	case 0:
		if err := goccl.Send(a.ctx, a.comm, a.src, 1); err != nil {
			return err
		}
		return goccl.Recv(a.ctx, a.comm, a.dst, 1)
	case 1:
		if err := goccl.Recv(a.ctx, a.comm, a.dst, 0); err != nil {
			return err
		}
		return goccl.Send(a.ctx, a.comm, a.src, 0)
	}
	return nil
}

func everything[T goccl.Number]() []collective[T] {
	return append(collectives[T](), oneSidedOps[T]()...)
}

// findCollective also knows spellings such as all_reduce and AllReduce.
func findCollective[T goccl.Number](name string) (collective[T], error) {
	plain := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
	for _, c := range everything[T]() {
		if c.name == plain {
			return c, nil
		}
	}
	return collective[T]{}, fmt.Errorf("unknown collective %q; valid: %s", name, strings.Join(collectiveNames(), ", "))
}

func collectiveNames() []string {
	var names []string
	for _, c := range everything[byte]() {
		names = append(names, c.name)
	}
	return names
}
