package proctest

import "testing"

// Hosts 1 and 2 may reach rank 0 by different families, and have only the other
// one in common.
func TestPeersMeetRootByDifferentFamilies(t *testing.T) {
	t.Run("IPv4 only", func(t *testing.T) { meshesByName(t, dual, ipv4, dual) })
	t.Run("IPv6 only", func(t *testing.T) { meshesByName(t, dual, ipv6, dual) })
}
