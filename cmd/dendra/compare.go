package main

import (
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/train/compare"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/report"
)

type compareVerb struct {
	output                        outputFlags
	score, stage, control, blocks string
	ranks                         []string
}

func newCompare() *cobra.Command {
	var v compareVerb
	cmd := &cobra.Command{
		Use:   "compare RUN|SCORES...",
		Short: "Test whether methods differ on the same splits",
		Long: `Test whether methods differ on the same splits, of one data set or of many.

A RUN is a folder from 'dendra cv --out'. SCORES is a CSV file from another tool, with the columns
split and accuracy, and method and data if it holds several. NAME=PATH names the method of either.`,
		Example: `  dendra compare runs/base runs/paper forest=forest.csv
  dendra compare runs/* --score balanced -o comparison.html
  dendra compare --ranks A=1.4,B=2.1,C=2.5 --blocks 20`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if (v.ranks == nil) == (len(args) == 0) {
				return usagef("give runs and files of scores, or else --ranks; usage: %s", cmd.UseLine())
			}
			return v.output.write(cmd, args, func(format string) error {
				if v.ranks != nil {
					return v.fromRanks(cmd, format)
				}
				return v.run(cmd, args, format)
			})
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&v.score, "score", string(metrics.Accuracy), "`name` of what to compare: "+strings.Join(metrics.ScoreNames(), ", "))
	f.StringVar(&v.stage, "stage", "", "`stage` of the runs to compare, such as neuron (default: circuit)")
	f.StringVar(&v.control, "control", "", "`method` that the others are compared with (default: the first)")
	f.StringVar(&v.blocks, "blocks", "data", "`blocks` of the Friedman test: data, or folds as in the LDNM paper; with --ranks, their number")
	f.StringSliceVar(&v.ranks, "ranks", nil, "test published mean ranks, given as `NAME=RANK,…` with the control first")
	v.output.add(cmd)
	for _, other := range []string{"score", "stage", "control"} {
		cmd.MarkFlagsMutuallyExclusive("ranks", other)
	}
	return cmd
}

func (v *compareVerb) run(cmd *cobra.Command, paths []string, format string) error {
	score, err := metrics.ParseScore(v.score)
	if err != nil {
		return usageError{err}
	}
	if v.blocks != "data" && v.blocks != "folds" {
		return usagef("--blocks is %q, but must be data or folds", v.blocks)
	}
	entries, err := compare.Load(paths, v.stage, score)
	if err != nil {
		return err
	}
	c, err := compare.Compare(entries, compare.Options{Control: v.control, FoldBlocks: v.blocks == "folds"})
	if err != nil {
		return err
	}
	for _, note := range c.Notes {
		notef(cmd, "%s", note)
	}
	switch format {
	case "csv":
		return c.WriteCSV(cmd.OutOrStdout())
	case "json":
		return printJSON(cmd, c)
	case "html":
		page, err := report.ComparisonPage(c, v.stage, score)
		if err != nil {
			return err
		}
		return page.Write(cmd.OutOrStdout())
	}
	return c.Print(cmd.OutOrStdout(), score)
}

func (v *compareVerb) fromRanks(cmd *cobra.Command, format string) error {
	blocks, err := strconv.Atoi(v.blocks)
	if err != nil {
		return usagef("--ranks needs the number of blocks that were ranked, as in --blocks 150")
	}
	methods, ranks := make([]string, len(v.ranks)), make([]float64, len(v.ranks))
	for j, text := range v.ranks {
		at := strings.LastIndex(text, "=")
		if ranks[j], err = strconv.ParseFloat(text[at+1:], 64); at < 1 || err != nil {
			return usagef("--ranks holds %q, but takes NAME=RANK", text)
		}
		methods[j] = text[:at]
	}
	test, err := compare.FromRanks(methods, ranks, blocks)
	switch {
	case err != nil:
		return usageError{err}
	case format == "json":
		return printJSON(cmd, map[string]any{"friedman": test})
	case format != "table":
		return usagef("--ranks gives a table or JSON, and not %s", format)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), test.Text("blocks"))
	return err
}
