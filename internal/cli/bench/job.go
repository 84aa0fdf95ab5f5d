package bench

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A rootFlag is a rank, or allRoots.
type rootFlag int

const allRoots rootFlag = -1

func (r *rootFlag) Set(text string) error {
	if strings.EqualFold(text, "all") {
		*r = allRoots
		return nil
	}
	rank, err := strconv.Atoi(text)
	if err != nil || rank < 0 {
		return errors.New("want a rank, or all")
	}
	*r = rootFlag(rank)
	return nil
}

func (r *rootFlag) String() string {
	if *r == allRoots {
		return "all"
	}
	return strconv.Itoa(int(*r))
}

func (*rootFlag) Type() string { return "rank" }

// roots returns those to measure in a job of so many ranks.
func (c *config) roots(ranks int) []int {
	switch {
	case !c.collective.rooted:
		return []int{noRoot}
	case c.root != allRoots:
		return []int{int(c.root)}
	}
	all := make([]int, ranks)
	for rank := range all {
		all[rank] = rank
	}
	return all
}

// suits refuses a run that needs a rank which the job lacks.
func (c *config) suits(ranks int) error {
	switch {
	case c.collective.rooted && int(c.root) >= ranks:
		return fmt.Errorf("-r is %d, but the last rank is %d", c.root, ranks-1)
	case (c.collective.roundTrip || c.collective.oneSided) && ranks < 2:
		return fmt.Errorf("%s needs at least 2 ranks", c.collective.name)
	}
	return nil
}

// fits refuses a run whose buffers, on so many ranks of this host, would take
// more than free bytes: the kernel would answer by killing some process.
func (c *config) fits(ranks int, free uint64) error {
	buffers := 1 + c.producers // a source, and a destination for each producer
	if c.collective.hasData() && uint64(c.sizes.Max) > free/uint64(buffers*ranks) {
		return fmt.Errorf("each rank needs %d buffers of %v, and this host has %d MiB free for %s; lower -e",
			buffers, c.sizes.Max, free>>20, plural(ranks, "rank"))
	}
	return nil
}
