package launch

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Command returns the "run" command.
func Command() *cobra.Command {
	var job Job
	cmd := &cobra.Command{
		Use:   "run -n N [flags] [--] PROGRAM [ARG...]",
		Short: "Run a program as N ranks on this host",
		Long: `Run a program as N ranks on this host.

Each rank finds the job through GOCCL_RANK, GOCCL_SIZE, GOCCL_ROOT and
GOCCL_SECRET. Rank 0 gets standard input, output is merged line by line, and
signals go to every rank. The first rank to fail stops the job, and its status
becomes the exit status. Flags after PROGRAM belong to PROGRAM.`,
		Example: `  goccl run -n 4 -- ./train -steps 1000
  goccl run -n 2 --prefix --bind core -- go run ./examples/train`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("ranks") {
				return errors.New("-n is required, before the program: goccl run -n N -- PROGRAM [ARG...]")
			}
			if job.Grace <= 0 {
				return fmt.Errorf("--grace must be more than 0, not %v", job.Grace)
			}
			job.Argv = args
			job.Stdin, job.Stdout, job.Stderr = os.Stdin, cmd.OutOrStdout(), cmd.ErrOrStderr()
			return job.Run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.IntVarP(&job.Ranks, "ranks", "n", 0, fmt.Sprintf("start `N` ranks, from 1 to %d", MaxRanks))
	flags.BoolVar(&job.KeepGoing, "keep-going", false, "let the other ranks run on when one fails")
	flags.BoolVar(&job.Prefix, "prefix", false, "begin each line of output with its rank")
	flags.Var(&job.Bind, "bind", BindUsage)
	flags.DurationVar(&job.Grace, "grace", defaultGrace, "time that ranks get to end after a signal, before they are killed")
	return cmd
}
