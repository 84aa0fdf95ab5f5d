//go:build !linux

package shm

import (
	"errors"
	"net"

	"github.com/goccl/goccl/internal/transport"
)

// NewLink fails: the transport needs Linux.
func NewLink(net.Conn) (transport.Link, error) { return nil, errors.ErrUnsupported }
