//go:build !linux

package member

import "net"

const localSockets = false

func checkUser(net.Conn) error { return nil }

func reachable(string) bool { return false }
