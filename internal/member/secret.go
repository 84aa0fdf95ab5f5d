package member

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/goccl/goccl/internal/fault"
)

// shareSecret gives a secret to a job that was started without one. Rank 0
// makes it up and hands it to this user's processes on this host, so such a job
// cannot span hosts. It returns the root address, moved to loopback.
func (m *Member) shareSecret(ctx context.Context) (root string, err error) {
	host, port, _ := net.SplitHostPort(m.Root)
	if !localSockets || !isThisHost(ctx, host) {
		return "", fault.Invalidf("set GOCCL_SECRET to the same random text of at least 16 bytes on all ranks: "+
			"only a Linux job on one host can do without, and GOCCL_ROOT is %s", m.Root)
	}
	if root = m.Root; !isLoopback(root) {
		root = net.JoinHostPort("127.0.0.1", port)
	}
	socket := "@goccl/root/" + m.Root
	if m.Rank == 0 {
		return root, m.serveSecret(socket)
	}
	for pause := backoff(0); ; pause = backoff(pause) {
		if m.Secret, err = fetchSecret(ctx, socket); err == nil {
			return root, nil
		}
		if !sleep(ctx, pause) {
			return "", fault.FromContext(ctx, []int{0}, fmt.Sprintf("rank 0 never answered for %s without GOCCL_SECRET: %v", m.Root, err))
		}
	}
}

const secretBytes = 32

func (m *Member) serveSecret(socket string) error {
	l, err := net.Listen("unix", socket)
	if err != nil {
		return fmt.Errorf("another job is starting at GOCCL_ROOT %s: %w", m.Root, err)
	}
	m.Secret = make([]byte, secretBytes)
	_, _ = rand.Read(m.Secret)
	m.update(func() { m.listeners = append(m.listeners, l) })
	m.workers.Go(func() {
		serve(m.life, l, func(conn net.Conn) {
			if checkUser(conn) == nil {
				_, _ = conn.Write(m.Secret)
			}
			conn.Close()
		})
	})
	return nil
}

func fetchSecret(ctx context.Context, socket string) ([]byte, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	secret := make([]byte, secretBytes)
	_, err = guard(ctx, conn, func() (net.Conn, error) {
		_, err := io.ReadFull(conn, secret)
		return conn, err
	})
	return secret, err
}

// isThisHost reports whether a name or address belongs to this machine.
func isThisHost(ctx context.Context, host string) bool {
	ips, _ := net.DefaultResolver.LookupIP(ctx, "ip", host)
	mine, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(ips, func(ip net.IP) bool {
		return ip.IsLoopback() || slices.ContainsFunc(mine, func(addr net.Addr) bool {
			network, ok := addr.(*net.IPNet)
			return ok && network.IP.Equal(ip)
		})
	})
}
