package plan

// A Collective is an operation that all ranks of a communicator call together.
type Collective uint8

// The collectives. The comments give the blocks of rank r's buffers where
// there is a block per rank.
const (
	Barrier       Collective = iota // an all-reduce of nothing
	AllReduce                       // every rank has Input and Output
	Broadcast                       // always in place
	Reduce                          // only the root has Output
	ReduceScatter                   // Input has all blocks, Output block r
	AllGather                       // Input has block r, Output all blocks
	AllToAll                        // block p of Input goes to rank p, block p of Output comes from it
	Gather                          // Input has block r, the root's Output all blocks
	Scatter                         // the root's Input has all blocks, Output block r
	Scan                            // rank r gets the reduction of ranks 0 to r
	ExScan                          // rank 0's Output is left alone
	NumCollectives
)

var collectiveNames = [NumCollectives]string{
	"Barrier", "AllReduce", "Broadcast", "Reduce", "ReduceScatter", "AllGather",
	"AllToAll", "Gather", "Scatter", "Scan", "ExScan",
}

func (c Collective) String() string {
	if c >= NumCollectives {
		return "unknown collective"
	}
	return collectiveNames[c]
}

// PerRank reports whether c has one block for each rank.
func (c Collective) PerRank() bool { return c >= ReduceScatter && c <= Scatter }

// Rooted reports whether c has a root.
func (c Collective) Rooted() bool {
	return c == Broadcast || c == Reduce || c == Gather || c == Scatter
}

// Reduces reports whether c combines the values of several ranks.
func (c Collective) Reduces() bool {
	return c <= ReduceScatter && c != Broadcast || c == Scan || c == ExScan
}

// hasInput reports whether a rank's Input has the given block.
func (c Collective) hasInput(rank, root, block int) bool {
	switch c {
	case AllGather, Gather:
		return block == rank
	case Broadcast, Scatter:
		return rank == root
	}
	return true
}

// hasOutput reports whether a rank's Output has the given block.
func (c Collective) hasOutput(rank, root, block int) bool {
	switch c {
	case ReduceScatter, Scatter:
		return block == rank
	case Reduce, Gather:
		return rank == root
	case ExScan:
		return rank > 0
	}
	return true
}
