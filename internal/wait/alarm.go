package wait

import "time"

// Nap is how long a goroutine keeps away from links that others are busy with.
const Nap = 500 * time.Microsecond

// FalseAlarms counts the times in a row that a sleeper was woken for nothing. On a
// network that is by other traffic on the same link, which each waking slows.
type FalseAlarms int

// Note counts one, and takes a nap if there have been several.
func (a *FalseAlarms) Note() {
	if *a++; *a > 3 {
		time.Sleep(Nap)
	}
}
