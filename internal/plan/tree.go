package plan

// In a tree the array moves whole between a member and its children, of which it
// has at most arity. The first member of the team is the top, and the others are
// split into stretches of equal length, each a tree again; so most of a subtree
// lies on one host. While a member works on one stripe its neighbours work on
// the ones before and after, so the depth is paid for only once. With arity 1
// the tree is a chain: a ring cut open at the root.

const (
	chainArity = 1
	treeArity  = 2
)

// family returns the parent of rank, or -1 at the top, and its children.
func (t team) family(rank, arity int) (parent int, children []int) {
	seat, parent := t.seat(rank), -1
	for seat > 0 {
		i := 0
		for t.branch(i+1, arity) <= seat {
			i++
		}
		start, end := t.branch(i, arity), t.branch(i+1, arity)
		parent, t, seat = t[0], t[start:end], seat-start
	}
	for i := range min(arity, len(t)-1) {
		children = append(children, t[t.branch(i, arity)])
	}
	return parent, children
}

// branch returns the seat at which the i-th subtree starts.
func (t team) branch(i, arity int) int {
	below := len(t) - 1
	return 1 + i*below/min(arity, below)
}

// climb leaves the team's reduction with its first member.
func (b *builder) climb(t team, arity int, final bool) {
	parent, children := t.family(b.rank, arity)
	b.fold(b.all(), children, final && parent < 0)
	if parent >= 0 {
		b.give(b.all(), parent)
	}
}

// descend leaves the first member's array with the whole team.
func (b *builder) descend(t team, arity int) {
	parent, children := t.family(b.rank, arity)
	if parent >= 0 {
		b.take(b.all(), parent)
	}
	b.share(b.all(), children...)
}

func treeBroadcast(arity int) *recipe {
	return &recipe{
		shape: func(*layout) Shape { return Shape{Blocks: 1, Width: 1, Intake: 1} },
		steps: func(b *builder) { b.descend(b.line.from(b.root), arity) },
		cost:  func(e *estimate) { e.tree(arity) },
	}
}

func treeReduce(arity int) *recipe {
	return &recipe{
		shape: func(*layout) Shape { return Shape{Blocks: 1, Width: 1, Intake: arity} },
		steps: func(b *builder) { b.climb(b.line.from(b.root), arity, true) },
		cost:  func(e *estimate) { e.tree(arity) },
	}
}

// A rank waits for each stripe to come back down, so this one is no pipeline.
var treeAllReduce = recipe{
	shape: func(*layout) Shape { return Shape{Blocks: 1, Width: 1, Intake: treeArity + 1} },
	steps: func(b *builder) {
		b.climb(b.line, treeArity, true)
		b.descend(b.line, treeArity)
	},
	cost: func(e *estimate) {
		near, far := e.depth(treeArity)
		e.hops(false, 2*near*e.stripes, treeArity)
		e.hops(true, 2*far*e.stripes, treeArity)
	},
}

// height returns the number of hops from the top of a tree to its lowest member.
func height(members, arity int) int {
	if arity == chainArity {
		return members - 1
	}
	hops := 0
	for ; members > 1; hops++ {
		members = ceilDiv(members-1, arity)
	}
	return hops
}

// depth divides the height of a tree of all ranks between the two media.
func (e *estimate) depth(arity int) (near, far int) {
	far = height(e.ranks, arity)
	if e.shared {
		near = max(far-height(e.hosts, arity), 0)
	}
	return near, far - near
}

// tree adds a pipeline through a tree of all ranks: the way of the first stripe,
// and the others at the pace of the busiest host.
func (e *estimate) tree(arity int) {
	arity = min(arity, e.ranks-1)
	near, far := e.depth(arity)
	e.hops(false, near, arity)
	e.hops(true, far, arity)

	// The subtrees that start on one host may end on as many others as it has
	// levels, and without shared memory every message takes its link.
	crossing := min(1+(arity-1)*ceilLog2(2*e.perHost), max(e.hosts-1, 1)*arity)
	if !e.shared {
		crossing = max(crossing, e.perHost-1)
	}
	e.stream(far > 0, crossing, arity)
}
