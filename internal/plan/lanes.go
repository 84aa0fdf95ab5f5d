package plan

// The hierarchy of lanes is for arrays that are cut into blocks. It runs a mesh
// at every tier, from the inside out to reduce and from the outside in to
// spread. In each group the first few units are owners, as many as the tier has
// lanes, and the mesh leaves each with one lot of the blocks. At the next tier
// the ranks that hold the same lot form a team, one from each unit, and divide
// that lot again. So each block leaves a group once and comes back once, and the
// lanes share the work.
//
// A tier has as many lanes as its smallest group has units, so that every lot
// has a holder in every group. A rank that is in no lane at some tier is a stray.
// It drops out there, and another rank stands in for it further up.

// maxLaneBlocks keeps the plan of an all-reduce short. Once the array is cut
// this fine, the tiers above carry little and can do with fewer lanes.
const maxLaneBlocks = 4096

type hierarchy struct {
	*layout
	tiers   []tier
	lanes   []int // by tier
	blocks  int
	perRank bool
}

func newHierarchy(l *layout, c Collective) hierarchy {
	h := hierarchy{layout: l, tiers: l.meshTiers(), blocks: 1, perRank: c.PerRank()}
	for _, t := range h.tiers {
		lanes, _ := t.sizes()
		if !h.perRank {
			lanes = min(lanes, maxLaneBlocks/h.blocks)
		}
		h.lanes, h.blocks = append(h.lanes, lanes), h.blocks*lanes
	}
	if h.perRank {
		h.blocks = l.ranks
	}
	return h
}

// A stage is the mesh of one tier.
type stage struct {
	team
	deal
}

// stages returns those that a rank takes part in, innermost first, and the
// blocks that it holds after the last.
func (h hierarchy) stages(rank int) (stages []stage, held []int) {
	var routes [][]int
	if h.perRank {
		routes = h.routes()
	}
	var path []int
	unit, held := h.line.seat(rank), count(h.blocks)
	for level, t := range h.tiers {
		group, lanes := t.groupOf(unit), h.lanes[level]
		members := make(team, t.size(group))
		for i := range members {
			members[i] = h.line.member(h.tiers[:level], t.starts[group]+i, path)
		}
		lots := cut(held, lanes)
		if h.perRank {
			lots = route(held, routes[level], lanes)
		}
		stages = append(stages, stage{members, deal{members[:lanes], lots}})
		lane := unit - t.starts[group]
		if lane >= lanes {
			return stages, nil
		}
		unit, path, held = group, append(path, lane), lots[lane]
	}
	return stages, held
}

// routes returns, by tier and rank, the lane that the rank's block takes: the
// rank's own wherever it has one.
func (h hierarchy) routes() [][]int {
	routes := make([][]int, len(h.tiers))
	units := count(h.ranks) // by seat
	for level, t := range h.tiers {
		routes[level] = make([]int, h.ranks)
		group := 0
		for seat, rank := range h.line {
			if units[seat] == t.starts[group+1] {
				group++
			}
			routes[level][rank] = (units[seat] - t.starts[group]) % h.lanes[level]
			units[seat] = group
		}
	}
	return routes
}

func route(blocks, laneOf []int, lanes int) [][]int {
	lots := make([][]int, lanes)
	for lane := range lots {
		lots[lane] = make([]int, 0, ceilDiv(len(blocks), lanes))
	}
	for _, block := range blocks {
		lots[laneOf[block]] = append(lots[laneOf[block]], block)
	}
	return lots
}

// standIn returns the rank at which the route of a rank's block ends.
func (h hierarchy) standIn(rank int) int {
	var path []int
	unit := h.line.seat(rank)
	for level, t := range h.tiers {
		group := t.groupOf(unit)
		unit, path = group, append(path, (unit-t.starts[group])%h.lanes[level])
	}
	return h.line.member(h.tiers, 0, path)
}
