package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/goccl/goccl"
	"github.com/goccl/goccl/examples/internal/contest"
)

func TestMatchesSerial(t *testing.T) {
	report := regexp.MustCompile(`\ncollective .*s  matches the serial result\ntiled .*s  matches the serial result\n$`)
	for _, tc := range []struct {
		name  string
		ranks int
		cfg   config
	}{
		{"alone", 1, config{5, 4, 3, 2, 2}},
		{"one tile each", 2, config{3, 7, 1, 64, 3}},
		{"ragged tiles", 5, config{11, 16, 4, 3, 3}},
	} {
		for _, transports := range [][]string{{"shm", "tcp"}, {"tcp"}} {
			t.Run(fmt.Sprint(tc.name, transports), func(t *testing.T) {
				var out strings.Builder
				err := goccl.Local(t.Context(), tc.ranks, func(ctx context.Context, c *goccl.Comm) error {
					return compare(ctx, c, tc.cfg, &out)
				}, goccl.WithTransport(transports...), goccl.WithTimeout(time.Minute))
				if err != nil || !report.MatchString(out.String()) {
					t.Errorf("got error %v, and the report\n%s", err, &out)
				}
			})
		}
	}
}

func TestBadFlags(t *testing.T) {
	for cfg, want := range map[config]string{
		{4, 4, 4, 0, 1}:                      "a flag is 0",
		{contest.MaxSetting + 1, 4, 4, 1, 1}: "want 1 to 65536",
	} {
		if err := run(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}
