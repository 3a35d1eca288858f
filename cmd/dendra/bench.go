package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/bench"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cso"
)

type benchVerb struct {
	data    dataFlags
	recipe  recipeFlags
	kernels string
	threads int
	repeats int
	limit   time.Duration
	asJSON  bool
}

func newBench() *cobra.Command {
	var v benchVerb
	cmd := &cobra.Command{
		Use:   "bench [DATA]",
		Short: "Measure the swarm engine on this machine",
		Long: `Run the paper's search on each kernel set and thread count, with dendrite skipping on and
off, and print the evaluations a second. DATA is sample:wdbc unless given.`,
		Example: "  dendra bench\n  dendra bench data.csv --features 8 --kernels avx2 --json",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return v.run(cmd, append(args, "sample:wdbc")[0]) },
	}
	v.data.add(cmd)
	v.recipe.add(cmd, "features", "dendrites", "positive", "swarm", "phi", "evals")
	cmd.Flags().StringVar(&v.kernels, "kernels", "", "the one instruction `set` to measure (default: all that this CPU has)")
	cmd.Flags().IntVar(&v.threads, "threads", 0, "the one thread count to measure (default: 1, 2, 4 and so on)")
	cmd.Flags().IntVar(&v.repeats, "repeats", 3, "searches for each line")
	cmd.Flags().DurationVar(&v.limit, "limit", time.Second/2, "`time` after which a search is cut short")
	cmd.Flags().BoolVar(&v.asJSON, "json", false, "print one JSON object for each line")
	return cmd
}

func (v *benchVerb) run(cmd *cobra.Command, path string) error {
	sets, threads := kernels.Available(), bench.ThreadCounts(team.Budget(0))
	if v.kernels != "" {
		set, err := kernels.Parse(v.kernels)
		if err != nil {
			return usageError{err}
		}
		sets = []kernels.Set{set}
	}
	if v.threads > 0 {
		threads = []int{team.Budget(v.threads)}
	}
	if v.repeats < 1 || v.repeats > 10_000 || v.threads < 0 {
		return usagef("--repeats must be from 1 to 10000, and --threads cannot be negative")
	}
	search, err := v.search(cmd, path)
	if err != nil {
		return err
	}
	w, cut := cmd.OutOrStdout(), false
	if !v.asJSON {
		fmt.Fprintf(w, "%d rows × %d features × %d dendrites; median and range of %d searches\n\n", len(search.Task.Rows), len(search.Task.Features), search.Dendrites, v.repeats)
		fmt.Fprintln(w, "kernels  threads  skipping  evaluations/s                range  G synapse-rows/s")
	}
	for _, set := range sets {
		for _, n := range threads {
			for _, skipping := range []bool{true, false} {
				rate, err := search.Time(cmd.Context(), set, n, skipping)
				if cut = cut || rate.Cut; err != nil {
					return err
				}
				if err := v.print(cmd, rate); err != nil {
					return err
				}
			}
		}
	}
	if cut && !v.asJSON {
		_, err = fmt.Fprintln(w, "\n* Cut short by --limit. With skipping, early generations differ in speed from late ones.")
	}
	return err
}

func (v *benchVerb) search(cmd *cobra.Command, path string) (bench.Search, error) {
	v.recipe.given["preset"] = train.Paper
	r, err := v.recipe.recipe()
	if err != nil {
		return bench.Search{}, err
	}
	t, err := v.data.read(cmd, path)
	if err != nil {
		return bench.Search{}, err
	}
	task, dendrites, err := train.FirstTask(t, r)
	return bench.Search{Task: task, Dendrites: dendrites, Optimizer: cso.CSO{Swarm: r.Swarm, Phi: r.Phi}, Evaluations: r.Evals, Repeats: v.repeats, Limit: v.limit}, err
}

func (v *benchVerb) print(cmd *cobra.Command, r bench.Rate) error {
	if v.asJSON {
		return printJSON(cmd, r)
	}
	skipping, dense, mark := "on", "", ""
	if !r.Skipping {
		skipping, dense = "off", fmt.Sprintf("%17.2f", r.Synapses/1e9)
	}
	if r.Cut {
		mark = "*"
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%-7s  %7d  %-8s  %13.0f%1s %19s %s\n", r.Kernels, r.Threads, skipping, r.Median, mark, fmt.Sprintf("%.0f–%.0f", r.Low, r.High), dense)
	return err
}
