package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/train/sweep"
	"github.com/dendra/dendra/train/sweep/slurm"
	"github.com/dendra/dendra/train/sweep/summary"
)

// trialsShown is how many trials sweep prints. report prints more.
const trialsShown = 5

type sweepVerb struct {
	scoring scoringFlags
	spec    sweep.Spec
	cluster slurm.Options

	dir, config, shard, on, until       string
	vary                                []string
	trials                              int
	limit                               time.Duration
	dryRun, noRun, asJSON, mix, oneRung bool
}

func newSweep() *cobra.Command {
	var v sweepVerb
	cmd := &cobra.Command{
		Use:   "sweep [DATA…] --study DIR",
		Short: "Search the training settings, scoring each trial by cross-validation",
		Long: `Search the training settings, scoring each trial by cross-validation on the same folds.

Results are saved in the study's folder as they come. Run the command again to resume, with a larger
--trials to go further; --study alone is enough. Threads, shards and interruptions change no result.`,
		Example: `  dendra sweep data.csv --study s1 --vary dendrites=4..64 --vary phi=0..0.3 --optimizer cso --trials 10000
  dendra sweep a.csv b.csv --study s2 --vary rate=0.001..1:log --optimizer adam --halving epochs=30..810 --time 10m
  dendra sweep --study s1 --trials 50000 --on slurm --shards 200 --sbatch=--partition=short
  dendra report s1
  dendra refit s1 -o model.json`,
		RunE: v.run,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&v.dir, "study", "", "`folder` that holds the study")
	f.StringArrayVar(&v.vary, "vary", nil, "a training setting and its values: `NAME=A,B|LO..HI`, where :log, :step=S or :points=N may follow a range")
	f.IntVar(&v.trials, "trials", 0, fmt.Sprintf("`number` of trials in the whole study (default: the grid, or as many as --time allows, or %d)", sweep.DefaultTrials))
	f.DurationVar(&v.limit, "time", 0, "stop after this long, such as 90s, 10m or 2h")
	f.StringVar(&v.spec.Sampler, "sampler", "", "`way` to choose trials: grid, random or quasi (default: grid for lists, else quasi)")
	f.StringVar(&v.spec.Halving, "halving", "", "successive halving of a `budget`, such as evals, evals=500..20000 or epochs=10,100")
	f.IntVar(&v.spec.Eta, "eta", 0, "with --halving, one trial in `N` goes on to the next budget (default 3)")
	f.StringVar(&v.config, "config", "", "TOML `file` with any of these flags, data, and a [vary] table")
	f.BoolVar(&v.dryRun, "dry-run", false, "count the fits, and measure how much time and memory they will take")
	f.BoolVar(&v.noRun, "no-run", false, "only save the study and merge the results of its shards")
	f.BoolVar(&v.asJSON, "json", false, "print one JSON object")
	f.StringVar(&v.shard, "shard", "", "run share `I/N` into a file of its own; I goes from 0 to N-1, or from 1 to N")
	f.StringVar(&v.on, "on", "local", "`place` to run: local or slurm")
	f.IntVar(&v.cluster.Shards, "shards", slurm.DefaultShards, "with --on slurm, the `number` of tasks; each asks for --threads CPUs")
	f.StringArrayVar(&v.cluster.Sbatch, "sbatch", nil, "with --on slurm, one further `argument` of sbatch, such as --sbatch=--mem=2G")
	f.BoolVar(&v.cluster.Detach, "detach", false, "with --on slurm, return at once and let the cluster see the study through")
	f.BoolVar(&v.mix, "mix", false, "go on although this build or device trains differently from the one that began the study")
	// The tasks of a Slurm job get these two.
	f.StringVar(&v.until, "until", "", "stop at this time")
	f.BoolVar(&v.oneRung, "one-rung", false, "stop at the end of the current rung")
	f.Lookup("until").Hidden, f.Lookup("one-rung").Hidden = true, true
	v.scoring.add(cmd)
	return cmd
}

func (v *sweepVerb) run(cmd *cobra.Command, data []string) (err error) {
	if v.config != "" {
		if data, err = v.readConfig(cmd, data); err != nil {
			return err
		}
	}
	o, err := v.options(cmd)
	if err != nil {
		return err
	}
	study, err := v.open(cmd, data, o)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	if v.dryRun {
		return v.estimate(ctx, cmd, study, o)
	}
	line := newSweepProgress(cmd)
	defer line.close()
	o.Watch = line.show
	queued := false
	switch {
	case v.noRun:
		err = mergeOnly(ctx, study)
	case v.on == "slurm":
		queued, err = v.runOnSlurm(ctx, study, o, line)
	default:
		err = study.Run(ctx, o)
	}
	if line.close(); queued {
		notef(cmd, "the jobs go on in the cluster: 'dendra report %s' shows the results so far, 'dendra sweep --study %[1]s --on slurm' waits for the rest, and 'scancel --name %s' stops them", v.dir, slurm.JobName(study))
	} else if errors.Is(err, context.Canceled) {
		notef(cmd, "interrupted; the finished trials are saved, and 'dendra sweep --study %s' goes on", v.dir)
	}
	if err != nil || queued && !v.asJSON || o.Shard.Count > 0 {
		return err
	}
	return v.print(cmd, study)
}

// options checks the flags that say where and for how long to run.
func (v *sweepVerb) options(cmd *cobra.Command) (o sweep.Options, err error) {
	changed := cmd.Flags().Changed
	switch {
	case v.dir == "":
		return o, usagef("--study is missing; name a folder for the results")
	case v.on != "local" && v.on != "slurm":
		return o, usagef("--on is %q, but must be local or slurm", v.on)
	case v.on != "slurm" && (changed("shards") || changed("sbatch") || v.cluster.Detach):
		return o, usagef("--shards, --sbatch and --detach need --on slurm; to run one share here, write --shard I/N")
	case changed("shard") && (v.on == "slurm" || v.noRun):
		return o, usagef("--shard runs one share here, so it goes with neither --on slurm nor --no-run")
	case changed("shards") && v.cluster.Shards < 1:
		return o, usagef("--shards is %d, but must be at least 1", v.cluster.Shards)
	case changed("time") && v.limit <= 0:
		return o, usagef("--time is %v, but must be above 0", v.limit)
	case changed("time"):
		o.Until = time.Now().Add(v.limit)
	case v.until != "":
		if o.Until, err = time.Parse(time.RFC3339, v.until); err != nil {
			return o, usageError{err}
		}
	}
	if changed("shard") {
		if o.Shard, err = sweep.ParseShard(v.shard); err != nil {
			return o, err
		}
	}
	o.Mix, o.OneRung = v.mix, v.oneRung
	o.Options, err = v.scoring.engine.options()
	return o, err
}

func (v *sweepVerb) open(cmd *cobra.Command, data []string, o sweep.Options) (*sweep.Study, error) {
	spec := v.spec
	if err := v.scoring.fill(cmd, &spec, data); err != nil {
		return nil, err
	}
	spec.Vary, spec.Open = map[string]string{}, !o.Until.IsZero()
	if cmd.Flags().Changed("trials") {
		spec.Trials = &v.trials
	}
	for _, axis := range v.vary {
		name, values := splitAxis(axis)
		if _, twice := spec.Vary[name]; twice {
			return nil, usagef("--vary names %s twice; give all its values in one list", name)
		}
		spec.Vary[name] = values
	}
	study, err := sweep.Open(v.dir, spec)
	if err == nil && study.Target(o) == 0 && !v.noRun {
		notef(cmd, "the study's number of trials is open; give --trials or --time to add some")
	}
	return study, asUsage(err)
}

func splitAxis(axis string) (name, values string) {
	name, values, _ = strings.Cut(axis, "=")
	return strings.TrimLeft(strings.TrimSpace(name), "-"), values
}

func mergeOnly(ctx context.Context, study *sweep.Study) error {
	if err := study.Save(); err != nil {
		return err
	}
	unlock, err := study.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return study.Merge()
}

func (v *sweepVerb) runOnSlurm(ctx context.Context, study *sweep.Study, o sweep.Options, line *sweepProgress) (queued bool, err error) {
	cluster := v.cluster
	if cluster.Program, err = os.Executable(); err != nil {
		return false, err
	}
	cluster.Options, cluster.Note = o, line.note
	return slurm.Run(ctx, study, cluster)
}

func (v *sweepVerb) estimate(ctx context.Context, cmd *cobra.Command, study *sweep.Study, o sweep.Options) error {
	where := "here"
	if v.on == "slurm" {
		o.Shard.Count, o.Threads, o.Device = v.cluster.Shards, cmp.Or(o.Threads, 1), ""
		where = fmt.Sprintf("here; that is the share of each of %d tasks", o.Shard.Count)
	}
	e, err := study.Estimate(ctx, o)
	if err != nil {
		return err
	} else if v.asJSON {
		return printJSON(cmd, e)
	}
	about := ""
	if study.Halving != nil || !o.Until.IsZero() {
		about = "about "
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "To run:  %d trials, %s%d fits (%s)\nTime:    about %v on %d threads %s\nMemory:  up to about %d MB\nMeasured on %d of the fits. Nothing was saved.\n",
		e.Trials, about, e.Fits, study.Split, roughly(e.Seconds), e.Threads, where, e.Bytes/1e6, e.Timed)
	return err
}

// print shows the best trials. A study in which all failed is a failure.
func (v *sweepVerb) print(cmd *cobra.Command, study *sweep.Study) error {
	db, err := study.Results()
	if err != nil {
		return err
	}
	defer db.Close()
	s, err := summary.New(study, db, trialsShown)
	switch {
	case err != nil:
		return err
	case s.Failed > 0 && len(s.Best) == 0:
		return fmt.Errorf("all %d trials failed; trial %d: %s", s.Failed, s.Failures[0].First, s.Failures[0].Error)
	case v.asJSON:
		return printJSON(cmd, s)
	}
	if err = s.WriteText(cmd.OutOrStdout(), true); len(s.Best) > 0 {
		notef(cmd, "next: 'dendra report %s' for more, 'dendra refit %[1]s' for the model", v.dir)
	}
	return err
}
