//go:build !linux

package tcp

var newSocket = newPumpedSocket
