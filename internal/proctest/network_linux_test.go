package proctest

import (
	"fmt"
	"testing"
)

func TestFullDevShmHasNoEffect(t *testing.T) {
	hosts := newCluster(t, ipv4)
	hosts[0].sh("mount -t tmpfs -o size=4k,nr_inodes=2 tiny /dev/shm; head -c 4096 /dev/zero >/dev/shm/filler")
	hosts.newJob(t, "127.0.0.1", []int{0, 0}).do(allReduce(large), useAlloc, allReduce(large), leave)
}

// meshes checks that every pair of ranks can connect.
func (c cluster) meshes(t *testing.T, root string) {
	t.Helper()
	var layout []int // two ranks a host, so that each host dials every other
	for rank := range 2 * len(c) {
		layout = append(layout, rank%len(c))
	}
	job := c.newJob(t, root, layout)
	for _, sender := range job {
		for _, receiver := range job[:sender.rank] {
			sender.do(send(message{receiver.rank, small}))
			receiver.do(recv(message{sender.rank, small}))
		}
	}
	job.do(everyCollective(small), leave)
}

func TestSameHostNameAndNothingElse(t *testing.T) {
	hosts := newCluster(t, ipv4, ipv4)
	for _, host := range hosts {
		host.sh("hostname twin; mount -t tmpfs own /dev/shm")
	}
	hosts.meshes(t, address4(0))
}

// Debian and its kin give a host's own name this address.
func TestHostNameResolvesToLoopback(t *testing.T) {
	hosts := newCluster(t, ipv4, ipv4, ipv4)
	hosts[0].resolve("127.0.1.1 node0")
	for i := 1; i < len(hosts); i++ {
		hosts[i].resolve(address4(0)+" node0", fmt.Sprint("127.0.1.1 node", i))
	}
	hosts.meshes(t, "node0")
}

func TestSameDockerAddressOnEveryHost(t *testing.T) {
	hosts := newCluster(t, ipv4, ipv4, ipv4)
	for _, host := range hosts {
		host.sh("ip link add docker0 up type bridge; ip address add 172.17.0.1/16 dev docker0")
		host.sh("ip link add container up master docker0 type veth; ip link set veth0 up") // for a carrier
	}
	hosts.meshes(t, address4(0))
}

// meshesByName is meshes for a root whose name has all its host's addresses.
func meshesByName(t *testing.T, stacks ...stack) {
	t.Helper()
	var root []string
	if stacks[0].v4 {
		root = append(root, address4(0)+" node0")
	}
	if stacks[0].v6 {
		root = append(root, address6(0)+" node0")
	}
	hosts := newCluster(t, stacks...)
	for _, host := range hosts {
		host.resolve(root...)
	}
	hosts.meshes(t, "node0")
}

func TestIPv4OnlyBesideDualStack(t *testing.T) {
	t.Run("root", func(t *testing.T) { meshesByName(t, ipv4, dual, dual) })
	t.Run("peer", func(t *testing.T) { meshesByName(t, dual, ipv4) })
}

func TestIPv6Only(t *testing.T) {
	t.Run("name", func(t *testing.T) { meshesByName(t, ipv6, ipv6, ipv6) })
	t.Run("address", func(t *testing.T) { newCluster(t, ipv6, ipv6).meshes(t, address6(0)) })
}
