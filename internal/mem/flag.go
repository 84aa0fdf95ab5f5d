package mem

// A Flag is a word that one party writes and others read, in this process or
// another. Store has release order and Load has acquire order: whoever loads a
// value sees all that was written before it was stored. A Store is not ordered
// before the writer's later loads.
type Flag struct{ word uint64 }
