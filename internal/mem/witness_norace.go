//go:build !race

package mem

// These tell the race detector, where there is one, of an order that it cannot see.

func releasing() {}

func acquired() {}
