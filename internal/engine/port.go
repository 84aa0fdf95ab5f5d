package engine

import (
	"slices"

	"github.com/goccl/goccl/internal/mem"
	"github.com/goccl/goccl/internal/member"
	"github.com/goccl/goccl/internal/transport"
)

// A communicator has a stream to each peer on each channel: the lanes of
// collectives, and then the office of sends and receives.
const (
	numLanes      = 2
	officeChannel = numLanes
	numChannels   = officeChannel + 1
)

// peerBytes is what each peer that shares memory may take from the arena.
var peerBytes = numChannels*transport.StreamBytes + 2*roundUp(eagerBank, mem.PageSize)

// cellBytes is what a communicator may spend on cells, over all its streams.
const cellBytes = 9 << 20

// ChildID returns the ID of the communicator that the nth split of this one
// makes for a color.
func (e *Engine) ChildID(n uint64, color int) uint64 {
	return mix(mix(mix(mix(1, e.group.ID), n), uint64(color)), 0) >> member.ChannelBits
}

// A port is this rank's end of a stream, from the time it is first needed.
type port struct {
	transport.Stream                     // a *dialler until the link is up
	shortcuts        transport.Shortcuts // nil unless the stream has them
	rank             int
	inline           int    // the link's limit
	sent             uint64 // messages
	tickets          [numLedgers]uint64
}

// send is Stream.Send, counting the messages.
func (p *port) send(m *transport.Message) bool {
	if !p.Send(m) {
		return false
	}
	p.sent++
	return true
}

// post is Shortcuts.Post, counting the messages.
func (p *port) post(tag transport.Tag, payload []byte) bool {
	if !p.shortcuts.Post(tag, payload) {
		return false
	}
	p.sent++
	return true
}

// cell is Shortcuts.Cell for any stream.
func (p *port) cell(size int) []byte {
	if p.shortcuts == nil || size <= p.inline {
		return nil
	}
	return p.shortcuts.Cell(size)
}

// hasStream is open without the trying.
func (p *port) hasStream() bool {
	_, waiting := p.Stream.(*dialler)
	return !waiting
}

// open reports whether the port has its stream, which it gets if it can.
func (p *port) open() bool {
	d, waiting := p.Stream.(*dialler)
	return !waiting || d.connect()
}

// ports holds one channel's ports by rank.
type ports struct {
	engine  *Engine
	channel int
	byRank  map[int]*port
	isShut  map[int]bool
}

func newPorts(e *Engine, channel int) ports {
	return ports{engine: e, channel: channel, byRank: map[int]*port{}, isShut: map[int]bool{}}
}

// shut ends the stream to a rank, opened or not. It must not be in use.
func (ps *ports) shut(rank int) {
	e := ps.engine
	if link := e.links.Link(e.group.Ranks()[rank]); link != nil && !ps.isShut[rank] {
		ps.isShut[rank] = true
		link.Shut(e.group.StreamID(ps.channel))
	}
}

func (ps *ports) shutAll() {
	for rank := range ps.engine.Size() {
		ps.shut(rank)
	}
}

// get returns the port to a rank, and sees to it that a link is coming.
func (ps *ports) get(rank int) *port {
	p := ps.byRank[rank]
	if p == nil {
		p = &port{rank: rank}
		p.Stream = &dialler{port: p, ports: ps}
		ps.byRank[rank] = p
		ps.engine.links.Connect(ps.engine.group.Ranks()[rank])
	}
	return p
}

// appendOpen adds to a list the ranks whose streams were opened.
func (ps *ports) appendOpen(ranks []int) []int {
	for rank, p := range ps.byRank {
		if p.hasStream() {
			ranks = append(ranks, rank)
		}
	}
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

// A dialler stands in for a stream whose link is not up, which saves every use
// of a port from asking.
type dialler struct {
	port  *port
	ports *ports
	err   error
}

func (d *dialler) connect() bool {
	e := d.ports.engine
	link := e.links.Link(e.group.Ranks()[d.port.rank])
	if link == nil || d.err != nil {
		return false
	}
	stream, err := link.Open(e.group.StreamID(d.ports.channel), e.arena)
	if d.err = err; err == nil {
		d.port.Stream, d.port.inline = stream, link.Traits().Inline
		if shortcuts, ok := stream.(transport.Shortcuts); ok {
			d.port.shortcuts = shortcuts
			longest := sharedChunk
			if d.ports.channel == officeChannel {
				longest = longestPiece
			}
			shortcuts.Endow(cellBytes/(numChannels*max(len(e.neighbours)-1, 1)), longest)
		}
	}
	return err == nil
}

func (d *dialler) Send(m *transport.Message) bool { return d.connect() && d.port.Send(m) }

func (d *dialler) Recv(m *transport.Message, into []byte) bool {
	return d.connect() && d.port.Recv(m, into)
}

func (d *dialler) Release() {}

func (d *dialler) Returned(uint64) bool { return true }

func (d *dialler) Watch(b transport.Bell) {
	if d.connect() {
		d.port.Watch(b)
	}
}

func (d *dialler) Poll() error { return d.err }
