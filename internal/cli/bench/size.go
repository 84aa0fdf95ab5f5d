package bench

import (
	"errors"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A size is a byte count that can be a flag. As in nccl-tests, every unit is a
// power of 1024, however it is spelled.
type size int

const (
	units   = "KMGT"
	maxSize = math.MaxInt / 4 // leaves room to add two sizes
)

var sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([` + units + `])I?)?B?$`)

func (s *size) Set(text string) error {
	match := sizeSyntax.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return errors.New("want a size such as 8, 1K, 64KB, 4MiB or 1.5G")
	}
	n, err := strconv.ParseFloat(match[1], 64)
	if unit := match[2]; unit != "" {
		n = math.Ldexp(n, 10*(1+strings.Index(units, unit)))
	}
	if err != nil || n > maxSize {
		return errors.New("too large")
	}
	*s = size(n)
	return nil
}

func (s size) String() string {
	unit := ""
	for i := 0; i < len(units) && s > 0 && s%1024 == 0; i++ {
		s, unit = s/1024, units[i:i+1]
	}
	return strconv.Itoa(int(s)) + unit
}

func (size) Type() string { return "size" }

// A sizeRange climbs from min to at most max: by step if that is set, and
// otherwise by factor.
type sizeRange struct {
	min, max, step size
	factor         int
}

// counts yields the distinct element counts of the range's sizes.
func (r sizeRange) counts(elemSize int) iter.Seq[int] {
	return func(yield func(int) bool) {
		last := -1
		for s := r.min; s <= r.max; s = r.after(s) {
			n := s.count(elemSize)
			if n != last && !yield(n) {
				return
			}
			last = n
		}
	}
}

func (r sizeRange) after(s size) size {
	switch {
	case r.step > 0:
		return s + r.step
	case s > r.max/size(r.factor):
		return r.max + 1 // the product might overflow
	}
	return max(1, s*size(r.factor))
}

// count returns how many whole elements fit in s, but none only if s is zero.
func (s size) count(elemSize int) int {
	return max(int(s)/elemSize, min(int(s), 1))
}
