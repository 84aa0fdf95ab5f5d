package plan

import (
	"fmt"
	"strings"
)

// Overrides holds the algorithm forced on each collective, or [Auto].
type Overrides [NumCollectives]Algorithm

// ParseOverrides reads the value of GOCCL_ALGO: entries such as "ring" and
// "allreduce=tree", separated by commas. A bare name applies to the collectives
// that have that algorithm. A pair wins over a bare name, and otherwise a later
// entry over an earlier one.
func ParseOverrides(s string) (Overrides, error) {
	var o Overrides
	var paired [NumCollectives]bool
	for entry := range strings.SplitSeq(s, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		if strings.Contains(entry, "=") {
			c, a, err := parsePair(entry)
			if err != nil {
				return Overrides{}, err
			}
			o[c], paired[c] = a, true
			continue
		}
		a, err := parseAlgorithm(entry)
		if err != nil {
			return Overrides{}, err
		}
		for c := range NumCollectives {
			if !paired[c] && (a == Auto || a.serves(c)) {
				o[c] = a
			}
		}
	}
	return o, nil
}

func parsePair(entry string) (Collective, Algorithm, error) {
	collective, algorithm, _ := strings.Cut(entry, "=")
	c, err := ParseCollective(collective)
	if err != nil {
		return 0, Auto, err
	}
	a, err := c.ParseAlgorithm(algorithm)
	return c, a, err
}

// String returns the forced pairs as [ParseOverrides] reads them, or "auto".
func (o Overrides) String() string {
	var pairs []string
	for c := range NumCollectives {
		if o[c] != Auto {
			pairs = append(pairs, normalize(c.String())+"="+o[c].String())
		}
	}
	if pairs == nil {
		return Auto.String()
	}
	return strings.Join(pairs, ",")
}

// ParseCollective returns the collective with the given name, ignoring case,
// spaces, hyphens and underscores.
func ParseCollective(name string) (Collective, error) {
	for c := range NumCollectives {
		if normalize(name) == normalize(c.String()) {
			return c, nil
		}
	}
	return 0, fmt.Errorf("unknown collective %q; the valid ones are %s",
		strings.TrimSpace(name), strings.ToLower(strings.Join(collectiveNames[:], ", ")))
}

// ParseAlgorithm is like [ParseCollective] for [Auto] or an algorithm of c.
func (c Collective) ParseAlgorithm(name string) (Algorithm, error) {
	a, err := parseAlgorithm(name)
	if err != nil || a != Auto && !a.serves(c) {
		return Auto, errNoSuchPair(c, strings.TrimSpace(name))
	}
	return a, nil
}

// parseAlgorithm also knows [Circulant] as "nhr", HCCL's name for the idea.
func parseAlgorithm(name string) (Algorithm, error) {
	for a := range NumAlgorithms {
		if key := normalize(name); key == a.String() || key == "nhr" && a == Circulant {
			return a, nil
		}
	}
	return Auto, fmt.Errorf("unknown algorithm %q; the valid ones are %s",
		strings.TrimSpace(name), strings.Join(algorithmNames[:], ", "))
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

func normalize(name string) string {
	return separators.Replace(strings.ToLower(strings.TrimSpace(name)))
}

func errNoSuchPair(c Collective, name string) error {
	return fmt.Errorf("%v has no algorithm %q; the valid ones are %s",
		c, name, listAlgorithms(func(a Algorithm) bool { return a.serves(c) }))
}

func listAlgorithms(keep func(Algorithm) bool) string {
	var names []string
	for a := range NumAlgorithms {
		if keep(a) {
			names = append(names, a.String())
		}
	}
	return strings.Join(names, ", ")
}
