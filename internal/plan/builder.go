package plan

import "slices"

// A builder collects one rank's steps. It remembers in which buffer the rank's
// value of each block lies, so an algorithm names only blocks and peers, and
// any algorithm can take over where another left off.
type builder struct {
	*layout
	collective Collective
	rank, root int

	steps   []Step
	sealed  bool    // the last step must get no further destination
	at      []Place // the buffer that holds each block
	numbers []int   // 0, 1, 2, ...: lists of blocks are cut from it
	spare   []Place // lists of places are cut from it
}

func newBuilder(l *layout, c Collective, blocks, rank, root int) *builder {
	start := Input
	if c == Broadcast {
		start = Output
	}
	return &builder{
		layout: l, collective: c, rank: rank, root: root,
		sealed:  true,
		at:      slices.Repeat([]Place{start}, blocks),
		numbers: count(blocks),
	}
}

func (b *builder) all() []int { return b.numbers }

func (b *builder) one(block int) []int { return b.numbers[block : block+1 : block+1] }

// expect makes room for n more steps, which halves the time for long plans.
func (b *builder) expect(n int) { b.steps = slices.Grow(b.steps, n) }

// share sends blocks to peers and keeps them. If the last step was about the
// same blocks it gains the peers as destinations, which saves a pass.
func (b *builder) share(blocks []int, peers ...int) {
	if len(peers) == 0 {
		return
	}
	if last := b.open(blocks); last != nil {
		last.To = b.places(last.To, peers...)
		return
	}
	b.add(Step{Blocks: blocks, From: b.places(nil, int(b.locate(blocks))), To: b.places(nil, peers...)})
}

// give sends blocks that this rank has no further use for. A step that has just
// produced them therefore does not store them.
func (b *builder) give(blocks []int, peer int) {
	if last := b.open(blocks); last != nil && !last.To[0].IsPeer() {
		last.To = last.To[1:]
	}
	b.share(blocks, peer)
}

// take receives blocks.
func (b *builder) take(blocks []int, peer int) {
	b.store(Step{Blocks: blocks, From: b.places(nil, peer)})
}

// ask sends a block whose final value the peer sends back; see [Step.Ask].
func (b *builder) ask(block []int, peer int) {
	b.add(Step{Blocks: block, From: b.places(nil, int(b.locate(block))), To: b.places(nil, peer), Ask: true})
	b.sealed = true
}

// await receives the answer to ask.
func (b *builder) await(block []int, peer int) {
	b.take(block, peer)
	b.sealed = true
}

// fold combines this rank's value of blocks with one from each peer, in rank
// order.
func (b *builder) fold(blocks, peers []int, final bool) {
	if len(peers) == 0 && !final {
		return
	}
	from := b.places([]Place{Place(b.rank)}, peers...)
	slices.Sort(from)
	b.foldInOrder(blocks, from, final)
}

// foldInOrder is fold for a list of ranks that includes this one.
func (b *builder) foldInOrder(blocks []int, from []Place, final bool) {
	from[slices.Index(from, Place(b.rank))] = b.locate(blocks)
	b.store(Step{Blocks: blocks, From: from, Final: final})
}

// keepOwn puts this rank's own block in Output, if it belongs there.
func (b *builder) keepOwn() {
	if b.collective.hasOutput(b.rank, b.root, b.rank) && b.at[b.rank] != Output {
		b.store(Step{Blocks: b.one(b.rank), From: b.places(nil, int(b.at[b.rank]))})
	}
}

func (b *builder) finish() []Step {
	if b.collective.PerRank() {
		b.keepOwn()
	}
	return b.steps
}

// home returns the buffer in which this rank can keep all of blocks.
func (b *builder) home(blocks []int) Place {
	for _, block := range blocks {
		if !b.collective.hasOutput(b.rank, b.root, block) {
			return Scratch
		}
	}
	return Output
}

// locate returns the buffer that holds blocks. A step reads all its blocks from
// one buffer, so if they are spread over several it first brings them home.
func (b *builder) locate(blocks []int) Place {
	first := b.at[blocks[0]]
	if !slices.ContainsFunc(blocks, func(block int) bool { return b.at[block] != first }) {
		return first
	}
	home := b.home(blocks)
	for _, block := range blocks {
		if b.at[block] != home {
			b.add(Step{Blocks: b.one(block), From: []Place{b.at[block]}, To: []Place{home}})
			b.at[block] = home
		}
	}
	return home
}

// store adds a step that leaves its result at home.
func (b *builder) store(s Step) {
	home := b.home(s.Blocks)
	for _, block := range s.Blocks {
		b.at[block] = home
	}
	s.To = b.places(nil, int(home))
	b.add(s)
}

func (b *builder) add(s Step) {
	b.steps = append(b.steps, s)
	b.sealed = false
}

// open returns the last step if it yields blocks and may take more destinations.
func (b *builder) open(blocks []int) *Step {
	if b.sealed || !slices.Equal(b.steps[len(b.steps)-1].Blocks, blocks) {
		return nil
	}
	return &b.steps[len(b.steps)-1]
}

// places returns head followed by tail. It allocates for many lists at once.
func (b *builder) places(head []Place, tail ...int) []Place {
	n := len(head) + len(tail)
	if len(b.spare) < n {
		b.spare = make([]Place, n+min(len(b.steps), 1024))
	}
	list := b.spare[:n:n]
	b.spare = b.spare[n:]
	copy(list, head)
	for i, p := range tail {
		list[len(head)+i] = Place(p)
	}
	return list
}
