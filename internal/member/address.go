package member

import (
	"context"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// A route is the pair of addresses by which a rank reached rank 0. They are
// known to work, which no host name or interface list can promise.
type route struct{ here, there netip.Addr }

func (m *Member) swapAddresses(ctx context.Context, oneHost bool, r route) error {
	bind := ":0"
	if oneHost {
		bind = "127.0.0.1:0"
	}
	l, err := net.Listen("tcp", bind)
	if err != nil {
		return err
	}
	m.listen(l)
	type endpoint struct {
		IP   netip.Addr
		Twin netip.Addr
		Port int
	}
	endpoints, err := Exchange(ctx, m, endpoint{r.here, twin(r.here), l.Addr().(*net.TCPAddr).Port})
	for rank, e := range endpoints {
		switch {
		case m.sameHost(rank):
			e.IP = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		case m.peers[rank].host == 0 || !e.IP.IsValid():
			e.IP = r.there
		case e.IP.Is4() != r.here.Is4() && e.Twin.IsValid():
			e.IP = e.Twin
		}
		m.peers[rank].address = net.JoinHostPort(e.IP.String(), strconv.Itoa(e.Port))
	}
	return err
}

// listenAddress returns where to listen so as to be reached at root. A name
// may resolve differently on its own host, as to 127.0.1.1, and an address may
// be a gateway's, so anything but loopback means all addresses.
func listenAddress(root string) string {
	if _, port, err := net.SplitHostPort(root); err == nil && !isLoopback(root) {
		return ":" + port
	}
	return root
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func ipOf(addr net.Addr) netip.Addr { return addr.(*net.TCPAddr).AddrPort().Addr().Unmap() }

// twin returns an address of the other family on the interface that has ip.
func twin(ip netip.Addr) netip.Addr {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		var other netip.Addr
		mine := false
		addrs, _ := i.Addrs()
		for _, a := range addrs {
			p, _ := netip.ParsePrefix(a.String())
			mine = mine || p.Addr() == ip
			if !other.IsValid() && p.Addr().IsGlobalUnicast() && p.Addr().Is4() != ip.Is4() {
				other = p.Addr()
			}
		}
		if mine {
			return other
		}
	}
	return netip.Addr{}
}
