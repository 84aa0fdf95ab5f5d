package plan

import "slices"

// A tier joins neighbouring units into groups. The units of the first tier are
// the seats of the line, and those of a later tier the groups of the one before.
type tier struct {
	starts []int // group g has the units from starts[g] up to starts[g+1]
	local  bool  // no group spans hosts
}

func (t tier) groups() int { return len(t.starts) - 1 }

func (t tier) size(group int) int { return t.starts[group+1] - t.starts[group] }

func (t tier) groupOf(unit int) int {
	next, _ := slices.BinarySearch(t.starts, unit+1)
	return next - 1
}

// sizes returns the number of units in the smallest and the largest group.
func (t tier) sizes() (least, most int) {
	least = t.size(0)
	for group := range t.groups() {
		least, most = min(least, t.size(group)), max(most, t.size(group))
	}
	return least, most
}

// member returns a rank of a group of the last of tiers. At each tier it goes
// into the unit that path names, or without a path into the first.
func (t team) member(tiers []tier, group int, path []int) int {
	for level, tier := range slices.Backward(tiers) {
		group = tier.starts[group]
		if path != nil {
			group += path[level]
		}
	}
	return t[group]
}

// meshTiers returns tiers that suit a mesh in each group. Groups of hosts that
// differ in size are dissolved, since the smallest would limit the lanes and so
// burden a few hosts of the others. Groups too large for a mesh are split.
func (l *layout) meshTiers() []tier {
	var tiers []tier
	for level := 0; level < len(l.tiers); level++ {
		t := l.tiers[level]
		for least, most := t.sizes(); !t.local && least < most; least, most = t.sizes() {
			level++
			t = t.into(l.tiers[level])
		}
		for _, most := t.sizes(); most > maxOwners; _, most = t.sizes() {
			var lower tier
			lower, t = t.split(maxOwners)
			tiers = append(tiers, lower)
		}
		tiers = append(tiers, t)
	}
	return tiers
}

// into returns the tier that joins the units of t into the groups of upper.
func (t tier) into(upper tier) tier {
	joined := tier{local: upper.local}
	for _, group := range upper.starts {
		joined.starts = append(joined.starts, t.starts[group])
	}
	return joined
}

// split divides each group evenly into parts of at most limit units. It returns
// the tier of the parts, and the one that joins them into the groups again.
func (t tier) split(limit int) (lower, upper tier) {
	lower, upper = tier{[]int{0}, t.local}, tier{[]int{0}, t.local}
	for group := range t.groups() {
		parts := ceilDiv(t.size(group), limit)
		for part := range parts {
			lower.starts = append(lower.starts, t.starts[group]+(part+1)*t.size(group)/parts)
		}
		upper.starts = append(upper.starts, lower.groups())
	}
	return lower, upper
}
