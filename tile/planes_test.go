package tile

import "testing"

func TestSourcesShareNoCacheLine(t *testing.T) {
	const sources = 3
	for tiles := 1; tiles < 300; tiles++ {
		p := newPlanes(sources, tiles)
		used, writer := make([]bool, p.signals()), map[int]int{}
		for source := range sources {
			signals := []int{p.planeBell(source)}
			for group := range p.groups {
				signals = append(signals, p.groupBell(source, group))
			}
			for index := range tiles {
				signals = append(signals, p.counter(source, index))
			}
			for _, signal := range signals {
				line := signal * 8 / 128
				if other, ok := writer[line]; used[signal] || ok && other != source {
					t.Fatalf("%d tiles: rank %d shares signal %d or its line with rank %d", tiles, source, signal, other)
				}
				used[signal], writer[line] = true, source
			}
		}
	}
}
