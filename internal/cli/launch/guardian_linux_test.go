package launch

import (
	"encoding/gob"
	"os"
	"strings"
	"testing"
)

func TestNoRankStartsOnceTheLauncherIsGone(t *testing.T) {
	signals := &inbox{queue: make(chan os.Signal, 1)}
	signals.fill(gob.NewDecoder(strings.NewReader("")))

	job := spec{Ranks: 2, Path: "/no/such/program", Argv: []string{"program"}}
	got := runRanks(job, signals)
	if want := (Error{-1, 137, "stopped starting ranks after signal 9 (killed)"}); got == nil || *got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
