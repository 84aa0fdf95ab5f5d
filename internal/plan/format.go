package plan

import (
	"fmt"
	"strconv"
	"strings"
)

func (p Place) String() string {
	switch p {
	case Input:
		return "Input"
	case Output:
		return "Output"
	case Scratch:
		return "Scratch"
	}
	return "rank " + strconv.Itoa(int(p))
}

func (s Shape) String() string {
	return fmt.Sprintf("blocks %d, width %d, intake %d", s.Blocks, s.Width, s.Intake)
}

// String returns the step in a form such as
// "block 2: ranks 0,1 + Input + ranks 3..7 -> Output (final)".
func (s Step) String() string {
	text := numbers("block", s.Blocks) + ": " + places(s.From, " + ") + " -> " + places(s.To, ", ")
	if s.Final {
		text += " (final)"
	}
	if s.Ask {
		text += " (ask)"
	}
	return text
}

// places lists own buffers by name, and each run of peers between them as one.
func places(list []Place, separator string) string {
	var parts []string
	for len(list) > 0 {
		var peers []int
		for ; len(list) > 0 && list[0].IsPeer(); list = list[1:] {
			peers = append(peers, int(list[0]))
		}
		if peers != nil {
			parts = append(parts, numbers("rank", peers))
		} else {
			parts, list = append(parts, list[0].String()), list[1:]
		}
	}
	return strings.Join(parts, separator)
}

// maxParts keeps a step of a huge job to a line or two.
const maxParts = 16

// numbers writes a list after its noun. It shortens consecutive numbers to
// "4..9", and those at another even distance to "0,8..64". What does not fit in
// maxParts is only counted.
func numbers(noun string, list []int) string {
	if len(list) != 1 {
		noun += "s"
	}
	var parts []string
	for len(list) > 0 && len(parts) < maxParts {
		run := min(len(list), 2)
		for run < len(list) && list[run]-list[run-1] == list[1]-list[0] {
			run++
		}
		switch {
		case run >= 3 && list[1] == list[0]+1:
			parts = append(parts, fmt.Sprintf("%d..%d", list[0], list[run-1]))
		case run >= 5:
			parts = append(parts, fmt.Sprintf("%d,%d..%d", list[0], list[1], list[run-1]))
		default:
			parts, run = append(parts, strconv.Itoa(list[0])), 1
		}
		list = list[run:]
	}
	text := noun + " " + strings.Join(parts, ",")
	if len(list) > 0 {
		text += fmt.Sprintf(" and %d more", len(list))
	}
	return text
}
