package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/train/sweep"
)

func newServe() *cobra.Command {
	var scoring scoringFlags
	cmd := &cobra.Command{
		Use:   "serve DATA…",
		Short: "Score training settings that arrive as JSON lines, for Optuna or another tuner",
		Long: `Score training settings that arrive as JSON lines, for Optuna or another tuner.

The data is read, split and prepared once. Each line on standard input, such as
  {"id": 1, "settings": {"dendrites": 8, "phi": 0.1}}
is answered in order by a line with the id and the cross-validated score, or an error.
Training flags apply to every request that does not override them. It opens no port.`,
		Example: `  echo '{"settings": {"dendrites": 8}}' | dendra serve sample:wdbc --preset paper`,
		Args:    func(cmd *cobra.Command, args []string) error { return operands("DATA")(cmd, args[:min(len(args), 1)]) },
		RunE: func(cmd *cobra.Command, data []string) error {
			if slices.Contains(data, "-") {
				return usagef("standard input carries the requests, so DATA must be a file")
			}
			options, err := scoring.engine.options()
			if err != nil {
				return err
			}
			var spec sweep.Spec
			if err := scoring.fill(cmd, &spec, data); err != nil {
				return err
			}
			scorer, err := sweep.NewScorer(spec)
			if err != nil {
				return asUsage(err)
			}
			return scorer.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), spec.Set, options)
		},
	}
	cmd.Flags().SortFlags = false
	scoring.add(cmd)
	return cmd
}
