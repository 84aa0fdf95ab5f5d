// Package job wires one rank together: its membership, its links, and the
// engines of its communicators.
package job

import (
	"context"
	"net"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goccl/goccl/internal/engine"
	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/member"
	"github.com/goccl/goccl/internal/plan"
	"github.com/goccl/goccl/internal/rma"
	"github.com/goccl/goccl/internal/transport"
	"github.com/goccl/goccl/internal/transport/shm"
	"github.com/goccl/goccl/internal/transport/tcp"
	"github.com/goccl/goccl/internal/wait"
	"github.com/goccl/goccl/topo"
)

// A Job is one rank's share of a job. It lasts as long as any of its engines.
type Job struct {
	member   *member.Member
	facts    plan.Facts
	settings engine.Settings
	links    []atomic.Pointer[transport.Link]
	count    atomic.Int32 // of the links

	mu      sync.Mutex
	engines int
	closed  bool
}

// Start joins a job, and returns it with the engine of all its ranks.
func Start(ctx context.Context, c Config) (*Job, *engine.Engine, error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	j := &Job{links: make([]atomic.Pointer[transport.Link], c.Size)}
	m, err := member.Join(ctx, member.Config{
		Rank: c.Rank, Size: c.Size, Root: c.Root, Listener: c.Listener, Secret: c.Secret,
		Shared: c.Shared, Network: c.Network, Settings: c.agreed(), PeerTimeout: c.PeerTimeout,
		Connected: j.adopt,
	})
	if err != nil {
		return nil, nil, err
	}
	j.member = m
	e, err := j.start(ctx, c)
	if err != nil {
		err = m.Abandon(err)
		j.closeLinks(0)
		return nil, nil, err
	}
	return j, e, nil
}

func (j *Job) start(ctx context.Context, c Config) (*engine.Engine, error) {
	machines, err := member.Exchange(ctx, j.member, thisMachine())
	if err != nil {
		return nil, err
	}
	graph := topo.Hosts(j.member.Hosts())
	hosts := graph.Layers[0]
	j.facts = plan.Facts{Graph: graph, Shared: c.Shared, Crowding: 1}
	for _, ranks := range hosts.Instances {
		j.facts.Crowding = max(j.facts.Crowding, crowding(machines, ranks))
	}
	neighbours := hosts.Instances[hosts.InstanceOf(c.Rank)]
	j.settings = engine.Settings{
		Overrides: c.Overrides, Reproducible: c.Reproducible, Timeout: c.Timeout, PeerTimeout: c.PeerTimeout,
		CacheShare: cacheShare(len(neighbours)),
		Manners: wait.Manners{
			Goroutines: c.Goroutines,
			Seat:       slices.Index(neighbours, c.Rank),
			Crowded:    crowding(machines, neighbours) > 1 || c.Goroutines && c.Size > runtime.GOMAXPROCS(0),
		},
	}
	return j.newEngine(j.member.World())
}

// NewEngine returns the engine of a further communicator, given its ID and its
// ranks in the job. If that fails, it fails for them all.
func (j *Job) NewEngine(id uint64, ranks []int) (*engine.Engine, error) {
	if !j.hold() {
		return nil, fault.CommClosed
	}
	defer j.Release(true)
	g := j.member.NewGroup(id, ranks)
	e, err := j.newEngine(g)
	if err != nil {
		err = g.Fail(fault.OnRank(g.Rank, err))
		g.Close(nil)
	}
	return e, err
}

// hold keeps the rank in the job until a Release, unless it is leaving already.
func (j *Job) hold() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.engines > 0 {
		j.engines++
	}
	return j.engines > 0
}

func (j *Job) newEngine(g *member.Group) (*engine.Engine, error) {
	facts := j.facts
	facts.Graph = facts.Graph.Subgraph(g.Ranks())
	e, err := engine.New(g, j, facts, j.settings)
	if err == nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.engines++
	}
	return e, err
}

// HubSettings returns the settings for the windows of an engine's communicator.
func (j *Job) HubSettings(e *engine.Engine) rma.Settings {
	return rma.Settings{
		Neighbours: e.Neighbours(), Timeout: e.Timeout, PeerTimeout: e.PeerTimeout, Manners: e.Manners,
		Entries: rma.DefaultEntries,
	}
}

// Link returns the link to a rank, or nil if there is none yet.
func (j *Job) Link(rank int) transport.Link {
	if link := j.links[rank].Load(); link != nil {
		return *link
	}
	return nil
}

// Count returns the number of links.
func (j *Job) Count() int { return int(j.count.Load()) }

// Connect starts making the link to a rank.
func (j *Job) Connect(rank int) { j.member.Connect(rank) }

// Transport names the transport to a rank of the job.
func (j *Job) Transport(rank int) string {
	switch {
	case rank == j.member.Rank:
		return "self"
	case j.member.SharesMemory(rank):
		return "shm"
	default:
		return "tcp"
	}
}

func (j *Job) adopt(rank int, conn net.Conn) error {
	newLink := tcp.NewLink
	if _, local := conn.(*net.UnixConn); local {
		newLink = shm.NewLink
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return conn.Close()
	}
	link, err := newLink(conn)
	if err == nil {
		j.links[rank].Store(&link)
		j.count.Add(1)
	}
	return err
}

// Release follows the closing of an engine. After the last, the rank leaves the
// job: once its sends are safe if it is healthy, and otherwise at once.
func (j *Job) Release(healthy bool) {
	j.mu.Lock()
	j.engines--
	last := j.engines == 0
	j.mu.Unlock()
	if !last {
		return
	}
	sends, goodbye := j.member.PeerTimeout, time.Second
	switch {
	case !healthy:
		sends, goodbye = 0, 30*time.Millisecond
	case sends == 0:
		sends = 1<<63 - 1
	}
	j.closeLinks(sends)
	ctx, cancel := context.WithTimeout(context.Background(), goodbye)
	defer cancel()
	j.member.Close(ctx)
}

func (j *Job) closeLinks(patience time.Duration) {
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var closing sync.WaitGroup
	for rank := range j.links {
		if link := j.Link(rank); link != nil {
			closing.Go(func() { link.Close(ctx) })
		}
	}
	closing.Wait()
}
