package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A machine runs all ranks' plans on terms. It makes a rank wait wherever an
// engine may: for a link that holds its one message, for staging before a step
// lets go of its operands, and at the end of a stripe until all is consumed.
// What a rank waits for stays true once it is true, so the order in which ranks
// run does not matter, and an engine that waits less cannot deadlock either.
type machine struct {
	job
	ranks    []process
	straight bool // so far, as [Proof.Private] requires
}

// stripesChecked is enough to have one stripe start while another is under way.
const stripesChecked = 2

type process struct {
	rank    int
	inPlace bool
	stripe  int
	step    int

	input, output, scratch []*term    // by block; nil until written
	inbox                  []*message // by sender
	outbox                 []*message // made by the last step, and not yet sent
	staged                 []*parcel  // oldest first
	blocksSent             int
	asked                  map[int]question // by peer
}

// A parcel is the result of a step that sends. It takes up staging until all
// its messages are consumed.
type parcel struct {
	blocks []int
	values []*term
	start  int // the number of blocks that its sender had sent before
	unread int
}

type message struct {
	*parcel
	to               int
	question, answer bool
}

func newMachine(j job, inPlace func(rank int) bool) *machine {
	m := &machine{job: j, ranks: make([]process, len(j.plans)), straight: true}
	for rank := range m.ranks {
		m.ranks[rank] = process{
			rank: rank, inPlace: inPlace(rank) || j.collective == Broadcast,
			input: make([]*term, j.Blocks), output: make([]*term, j.Blocks), scratch: make([]*term, j.Blocks),
			inbox: make([]*message, len(j.plans)), asked: map[int]question{},
		}
		m.load(&m.ranks[rank])
	}
	return m
}

// load gives a rank the buffers of a new stripe.
func (m *machine) load(p *process) {
	clear(p.output)
	clear(p.scratch)
	inputs := make([]term, m.Blocks)
	for block := range inputs {
		if m.has(p.rank, Input, block) {
			inputs[block] = term{rank: p.rank, block: block}
			*p.cell(Input, block) = &inputs[block]
		}
	}
}

func (p *process) cell(place Place, block int) **term {
	switch {
	case place == Scratch:
		return &p.scratch[block]
	case place == Output || p.inPlace:
		return &p.output[block]
	}
	return &p.input[block]
}

func (m *machine) run() error {
	for moved := true; moved; {
		moved = false
		for rank := range m.ranks {
			for p := &m.ranks[rank]; p.stripe < stripesChecked && m.obstacle(p) == ""; moved = true {
				if err := m.advance(p); err != nil {
					return fmt.Errorf("rank %d: step %d (%v): %w", rank, p.step, m.plans[rank].Steps[p.step], err)
				}
			}
		}
	}
	var stuck []string
	for rank := range m.ranks {
		if p := &m.ranks[rank]; p.stripe < stripesChecked {
			stuck = append(stuck, fmt.Sprintf("rank %d, after %d steps, waits for %s", rank, p.step, m.obstacle(p)))
		}
	}
	if stuck != nil {
		return errors.New("deadlock: " + strings.Join(stuck, "; "))
	}
	return nil
}

// obstacle returns what a rank has to wait for, or "" if it can advance.
func (m *machine) obstacle(p *process) string {
	for len(p.staged) > 0 && p.staged[0].unread == 0 {
		p.staged = p.staged[1:]
	}
	steps := m.plans[p.rank].Steps
	switch {
	case len(p.outbox) > 0:
		if m.ranks[p.outbox[0].to].inbox[p.rank] != nil {
			return "room on a link"
		}
	case p.step == len(steps):
		if len(p.staged) > 0 {
			return "its messages to be consumed"
		}
	default:
		s := steps[p.step]
		if slices.ContainsFunc(s.From, func(from Place) bool { return from.IsPeer() && p.inbox[from] == nil }) {
			return "a message"
		}
		if len(p.staged) > 0 && slices.ContainsFunc(s.To, Place.IsPeer) &&
			p.blocksSent+len(s.Blocks)-p.staged[0].start > m.Width {
			return "staging"
		}
	}
	return ""
}

// advance sends one message, runs one step, or ends the stripe.
func (m *machine) advance(p *process) error {
	steps := m.plans[p.rank].Steps
	switch {
	case len(p.outbox) > 0:
		m.ranks[p.outbox[0].to].inbox[p.rank] = p.outbox[0]
		p.outbox = p.outbox[1:]
	case p.step == len(steps):
		if p.stripe++; p.stripe < stripesChecked {
			p.step = 0
			m.load(p)
		}
	default:
		if err := m.execute(p, steps[p.step]); err != nil {
			return err
		}
		p.step++
	}
	return nil
}
