//go:build !linux

package host

var this machine

func affinity() []int { return nil }
