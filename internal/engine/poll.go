package engine

// watched returns the contacts that may have something for a transfer.
func (o *office) watched() []*contact {
	if o.fromAny == 0 {
		return o.engaged
	}
	if count := o.links.Count(); count != o.linked {
		o.linked = count
		for rank, inJob := range o.group.Ranks() {
			if o.links.Link(inJob) != nil {
				o.contact(rank)
			}
		}
	}
	return o.known
}

// poll gives every contact a turn, and reports whether anything happened. They
// take turns at being first, so that a receive from any source starves none.
func (o *office) poll() (moved bool) {
	contacts := o.watched()
	for range contacts {
		if o.cursor++; o.cursor >= len(contacts) {
			o.cursor = 0
		}
		if c := contacts[o.cursor]; c.gone == "" && o.trouble == nil && c.turn() {
			moved = true
		}
	}
	if moved {
		o.cursor++
	}
	return o.check() || moved
}

// advance is poll for a spinner, who must also stop when the lock is wanted.
func (o *office) advance() bool { return o.poll() || o.wanted.Load() > 0 }

func (o *office) networkPorts() []*port { return nil }
