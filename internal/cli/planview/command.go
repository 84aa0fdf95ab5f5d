// Package planview is the "goccl plan" command. It shows the predicted time of
// each algorithm, and one rank's steps, on a layout that need not exist.
package planview

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goccl/goccl/internal/plan"
)

// Command returns the plan command.
func Command() *cobra.Command {
	var (
		l        layout
		q        = query{size: 1 << 20}
		maxSteps int
		asJSON   bool
	)
	names := collectiveNames()
	cmd := &cobra.Command{
		Use:   "plan COLLECTIVE",
		Short: "Show a collective's algorithms and steps on any layout",
		Long: "Show the predicted time of each algorithm for a collective, and one rank's steps.\n" +
			fmt.Sprintf("Nothing runs, so the layout need not exist. It may have up to %d ranks.\n\n", maxRanks) +
			"COLLECTIVE is one of " + strings.Join(names, ", ") + ".",
		Example: "  goccl plan allreduce -n 8 --size 4K\n" +
			"  goccl plan broadcast --per-host 4,4,2 --interleave --algo tree --rank 3\n" +
			"  goccl plan allgather --hosts 8192 --per-host 8 --layer rack=32 --json",
		ValidArgs: names,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one collective: %s", strings.Join(names, ", "))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := plan.ParseCollective(args[0])
			if err != nil {
				return err
			}
			if maxSteps < 0 {
				return errors.New("--max-steps is negative; give 0 to list them all")
			}
			l.given = cmd.Flags().Changed
			g, err := l.graph()
			if err != nil {
				return err
			}
			r, err := q.answer(c, g)
			if err != nil {
				return err
			}
			if asJSON {
				return r.writeJSON(cmd.OutOrStdout())
			}
			return r.writeText(cmd.OutOrStdout(), maxSteps)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	l.addFlags(flags)
	q.addFlags(flags)
	flags.IntVar(&maxSteps, "max-steps", 50, "steps to list, or 0 for all; JSON always has all")
	flags.BoolVar(&asJSON, "json", false, "print JSON instead of text")
	return cmd
}

func collectiveNames() []string {
	var names []string
	for c := range plan.NumCollectives {
		names = append(names, nameOf(c))
	}
	return names
}

func nameOf(c plan.Collective) string { return strings.ToLower(c.String()) }
