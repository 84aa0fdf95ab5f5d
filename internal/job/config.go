package job

import (
	"fmt"
	"net"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/goccl/goccl/internal/fault"
	"github.com/goccl/goccl/internal/plan"
)

// MaxRanks is the size of the largest job.
const MaxRanks = 1 << 16

const minSecret = 16

// notInHost holds what slips into an address by mistake. A name that does not
// resolve is tried until the time-out, so these are better refused at once.
const notInHost = " \t\"'/,$="

// The settings, by the names of their environment variables.
const (
	Rank         = "GOCCL_RANK"
	Size         = "GOCCL_SIZE"
	Root         = "GOCCL_ROOT"
	Secret       = "GOCCL_SECRET"
	Transport    = "GOCCL_TRANSPORT"
	Algo         = "GOCCL_ALGO"
	Reproducible = "GOCCL_REPRODUCIBLE"
	Timeout      = "GOCCL_TIMEOUT"
	PeerTimeout  = "GOCCL_PEER_TIMEOUT"
)

// Config is a rank's settings, checked.
type Config struct {
	Rank, Size int
	Root       string
	Secret     []byte

	Shared, Network      bool
	Overrides            plan.Overrides
	Reproducible         bool
	Timeout, PeerTimeout time.Duration

	// For ranks that are goroutines of one process.
	Goroutines bool
	Listener   net.Listener
}

// ParseConfig reads the settings that lookup gives by name. Space around a
// value is ignored, and an empty one is unset.
func ParseConfig(lookup func(name string) string) (Config, error) {
	c := Config{Size: 1, Shared: runtime.GOOS == "linux", Network: true, Timeout: 30 * time.Minute, PeerTimeout: time.Minute}
	set := map[string]bool{}
	for _, setting := range []struct {
		name  string
		parse func(string) error
	}{
		{Size, func(s string) error { return parseInt(s, &c.Size, 1, MaxRanks) }},
		{Rank, func(s string) error { return parseInt(s, &c.Rank, 0, MaxRanks-1) }},
		{Root, c.parseRoot},
		{Secret, c.parseSecret},
		{Transport, c.parseTransports},
		{Algo, func(s string) (err error) { c.Overrides, err = plan.ParseOverrides(s); return err }},
		{Reproducible, func(s string) error { return parseBool(s, &c.Reproducible) }},
		{Timeout, func(s string) error { return parseDuration(s, &c.Timeout) }},
		{PeerTimeout, func(s string) error { return parseDuration(s, &c.PeerTimeout) }},
	} {
		value := strings.TrimSpace(lookup(setting.name))
		if set[setting.name] = value != ""; value != "" {
			if err := setting.parse(value); err != nil {
				return c, fault.Invalidf("%s: %w", setting.name, err)
			}
		}
	}
	switch {
	case set[Rank] && !set[Size]:
		return c, fault.Invalidf("%s is set but %s is not", Rank, Size)
	case c.Rank >= c.Size:
		return c, fault.Invalidf("%s is %d, but a job of %d has ranks 0 to %d", Rank, c.Rank, c.Size, c.Size-1)
	case c.Size > 1 && !set[Rank]:
		return c, fault.Invalidf("a job of %d ranks needs %s", c.Size, Rank)
	case c.Size > 1 && !set[Root]:
		return c, fault.Invalidf("a job of %d ranks needs %s, the host:port where rank 0 listens", c.Size, Root)
	}
	return c, nil
}

// agreed writes the settings that all ranks must share.
func (c *Config) agreed() string {
	var transports []string
	if c.Shared {
		transports = append(transports, "shm")
	}
	if c.Network {
		transports = append(transports, "tcp")
	}
	return fmt.Sprintf("%s=%s %s=%v %s=%t", Transport, strings.Join(transports, ","), Algo, c.Overrides, Reproducible, c.Reproducible)
}

func (c *Config) parseRoot(s string) error {
	host, port, err := net.SplitHostPort(s)
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 || host == "" || strings.ContainsAny(host, notInHost) {
		return fmt.Errorf("%q is not host:port, such as node1:29400 or [fd00::1]:29400", s)
	}
	c.Root = s
	return nil
}

func (c *Config) parseSecret(s string) error {
	if c.Secret = []byte(s); len(s) < minSecret {
		return fmt.Errorf("it has %d bytes, and needs at least %d", len(s), minSecret)
	}
	return nil
}

func (c *Config) parseTransports(s string) error {
	available := c.Shared
	c.Shared, c.Network = false, false
	for _, name := range strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		switch name {
		case "shm":
			c.Shared = available
		case "tcp":
			c.Network = true
		case "rdma": // allowed, and never available
		default:
			return fmt.Errorf("unknown transport %q; valid are shm, tcp and rdma", name)
		}
	}
	if !c.Shared && !c.Network {
		return fmt.Errorf("%q allows no transport that this build has: shm needs Linux, and tcp works everywhere", s)
	}
	return nil
}

func parseInt(s string, into *int, least, most int) (err error) {
	if *into, err = strconv.Atoi(s); err != nil || *into < least || *into > most {
		return fmt.Errorf("%q is not a whole number from %d to %d", s, least, most)
	}
	return nil
}

func parseBool(s string, into *bool) error {
	switch strings.ToLower(s) {
	case "1", "true", "yes", "on":
		*into = true
	case "0", "false", "no", "off":
	default:
		return fmt.Errorf("unknown value %q; valid are 1 and 0", s)
	}
	return nil
}

func parseDuration(s string, into *time.Duration) (err error) {
	if *into, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(s, " ", ""))); err != nil || *into < 0 {
		return fmt.Errorf("%q is not a duration with its unit, such as 90s or 30m, or 0 for none", s)
	}
	return nil
}
