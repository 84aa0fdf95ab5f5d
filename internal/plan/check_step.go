package plan

import (
	"errors"
	"fmt"
	"slices"
)

// A question is an Ask whose answer has not been received yet.
type question struct {
	block  int
	parcel *parcel
}

// execute runs a step whose operands have arrived.
func (m *machine) execute(p *process, s Step) error {
	if err := p.checkQuestions(s); err != nil {
		return err
	}
	values, err := m.evaluate(p, s)
	if err != nil {
		return err
	}
	result := &parcel{blocks: s.Blocks, values: values, start: p.blocksSent}
	for _, to := range s.To {
		if !to.IsPeer() {
			for i, block := range s.Blocks {
				*p.cell(to, block) = values[i]
			}
			continue
		}
		answer := slices.Contains(s.From, to) && p.inbox[to].question
		p.outbox = append(p.outbox, &message{parcel: result, to: int(to), question: s.Ask, answer: answer})
		m.straight = m.straight && len(values) == 1 && m.goesStraight(values[0], p.rank, int(to))
		result.unread++
	}
	if result.unread > 0 {
		p.staged = append(p.staged, result)
		p.blocksSent += len(s.Blocks)
	}
	if s.Ask {
		p.asked[int(s.To[0])] = question{s.Blocks[0], result}
	}
	for _, from := range s.From {
		if from.IsPeer() {
			p.release(int(from))
		}
	}
	return nil
}

func (p *process) release(sender int) {
	msg := p.inbox[sender]
	p.inbox[sender] = nil
	if !msg.question {
		msg.unread--
	}
	if msg.answer {
		p.asked[sender].parcel.unread--
		delete(p.asked, sender)
	}
}

// evaluate returns the result of a step for each of its blocks.
func (m *machine) evaluate(p *process, s Step) ([]*term, error) {
	for _, from := range s.From {
		if !from.IsPeer() {
			continue
		}
		// All-to-all is the one collective in which a block changes its number.
		sent := p.inbox[from].blocks
		if len(sent) != len(s.Blocks) || m.collective != AllToAll && !slices.Equal(sent, s.Blocks) {
			return nil, fmt.Errorf("the message from %v has blocks %v", from, sent)
		}
	}
	values := make([]*term, len(s.Blocks))
	for i, block := range s.Blocks {
		operands := make([]*term, len(s.From))
		for k, from := range s.From {
			if from.IsPeer() {
				operands[k] = p.inbox[from].values[i]
			} else if operands[k] = *p.cell(from, block); operands[k] == nil {
				return nil, fmt.Errorf("it reads block %d of %v, which is unwritten", block, from)
			}
		}
		if values[i] = operands[0]; len(operands) == 1 && !s.Final {
			continue
		}
		if slices.ContainsFunc(operands, func(t *term) bool { return t.final }) {
			return nil, errors.New("it reduces a value that is already Final")
		}
		values[i] = &term{operands: operands, final: s.Final}
	}
	return values, nil
}

// checkQuestions holds a step to the rules of [Step.Ask].
func (p *process) checkQuestions(s Step) error {
	answered := -1
	for _, from := range s.From {
		switch {
		case !from.IsPeer():
		case p.inbox[from].question && (!s.Final || !slices.Contains(s.To, from)):
			return fmt.Errorf("it does not answer %v with the final value", from)
		case p.inbox[from].answer:
			if len(s.From) > 1 || !slices.Equal(s.To, []Place{Output}) {
				return errors.New("it does not receive an answer straight into Output")
			}
			answered = int(from)
		}
	}
	for peer, q := range p.asked {
		if s.Ask && int(s.To[0]) == peer {
			return fmt.Errorf("it asks %v again before the answer", s.To[0])
		}
		if peer != answered && slices.Contains(s.Blocks, q.block) {
			return fmt.Errorf("it touches block %d while waiting for its answer", q.block)
		}
	}
	return nil
}

// goesStraight reports whether a message takes an input to its one destination.
func (j job) goesStraight(value *term, from, to int) bool {
	if !value.isInput() || value.rank != from {
		return false
	}
	switch j.collective {
	case AllToAll, Scatter:
		return to == value.block
	case Gather:
		return to == j.root
	}
	return false
}
