// Package plan holds the collective algorithms as pure functions from a
// collective, a rank graph and a rank to that rank's steps, with the checker
// that proves them and the cost model that picks among them. It does no I/O and
// reads no clock.
package plan

// A Place is where a step finds an operand or leaves its result: one of the
// rank's own buffers or, from zero up, the rank of a peer.
type Place int

// A rank's own buffers. Each is a row of numbered blocks.
const (
	// Input is never written. When a call is in place, block b of Input is
	// block b of Output, so a plan must be right either way.
	Input Place = -1 - iota
	Output
	Scratch
)

// IsPeer reports whether p is another rank.
func (p Place) IsPeer() bool { return p >= 0 }

// A Step folds the operands in From, left to right, and leaves the result in
// every place in To, for each of its blocks. With a single operand it is a
// copy, a send, a receive or a relay.
//
// A peer in From stands for the next message from that peer, and a peer in To
// for one message to it. A message holds the step's blocks in order. The step
// waits for all its operands, then releases them, then sends in the order of
// To. No place appears twice in one list.
type Step struct {
	Blocks []int // may be shared between steps
	From   []Place
	To     []Place

	// Final marks the step that completes a reduction, where Avg divides.
	Final bool

	// Ask marks a send of one block, from an own buffer to one peer, that the
	// peer answers with that block's final value: its step that consumes the
	// message has this rank in To. This rank receives the answer straight into
	// Output, leaves that block alone meanwhile, and asks that peer nothing
	// else until then. The answer may therefore be stored in Output at any
	// time, or over the question.
	Ask bool
}

// A Plan is one rank's part in a collective. It does not depend on the element
// count: the engine cuts every block into chunks, and runs the whole plan once
// per stripe, which is one chunk of each block.
type Plan struct {
	Shape
	Steps []Step
}

// Shape is the part of a plan that is the same on every rank.
type Shape struct {
	// Blocks is the number of blocks. Where a collective has a block per rank,
	// block b belongs to rank b. Otherwise the array is cut into equal parts.
	Blocks int

	// Width bounds what a rank stages, in blocks. No step has more blocks, and
	// no rank uses more blocks of Scratch. Counting the blocks of each step
	// that sends, once however many peers it sends to, a step may have to wait
	// until all but the latest Width blocks, its own included, are consumed. A
	// question is consumed when its answer has been received.
	Width int

	// Intake bounds what a rank buffers for the network, in blocks: the sum,
	// over the peers it receives from, of the longest message from each.
	Intake int
}
