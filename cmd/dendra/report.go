package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/train/compare"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/report"
)

func newReport() *cobra.Command {
	var output outputFlags
	var study studyReport
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Print a saved cross-validation or a sweep, or write it as one HTML page",
		Example: `  dendra report runs/base -o base.html
  dendra report runs/base --format csv`,
		Args: operands("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return output.write(cmd, args, func(format string) error {
				if isStudy(args[0]) {
					return study.print(cmd, args[0], format)
				}
				return reportRun(cmd, args[0], format)
			})
		},
	}
	output.add(cmd)
	study.add(cmd)
	return cmd
}

func reportRun(cmd *cobra.Command, dir, format string) error {
	if !cv.IsSaved(dir) {
		return fmt.Errorf("%s is not a folder with a run or a study; 'dendra cv --out' and 'dendra sweep --study' make those", dir)
	}
	for _, flag := range []string{"top", "test", "data"} {
		if cmd.Flags().Changed(flag) {
			return usagef("--%s is for a sweep's study, and %s holds a cross-validation", flag, dir)
		}
	}
	run, err := cv.Open(dir)
	if err != nil {
		return err
	}
	switch format {
	case "csv":
		return compare.WriteScores(cmd.OutOrStdout(), run)
	case "html":
		page, err := report.RunPage(run)
		if err != nil {
			return err
		}
		return page.Write(cmd.OutOrStdout())
	}
	return printRun(cmd, run, format == "json")
}

// outputFlags holds the flags that say in which form, and where, a verb writes its result.
type outputFlags struct {
	format, path string
	json         bool
}

func (o *outputFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.format, "format", "", "`form` of the result: table, csv, json or html (default: the ending of -o, or else table)")
	f.BoolVar(&o.json, "json", false, "the same as --format json")
	f.StringVarP(&o.path, "output", "o", "", "`file` to write in place of the standard output")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
}

// write calls print, which writes to the command's output. It touches the file only if that succeeds.
func (o *outputFlags) write(cmd *cobra.Command, inputs []string, print func(format string) error) error {
	formats, format := []string{"table", "csv", "json", "html"}, o.format
	if ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(o.path), ".")); o.json {
		format = "json"
	} else if format == "" && slices.Contains(formats, ending) {
		format = ending
	}
	if format = cmp.Or(format, "table"); !slices.Contains(formats, format) {
		return usagef("--format is %q, but must be table, csv, json or html", format)
	}
	if o.path == "" {
		return print(format)
	}
	if input := overwritten(o.path, inputs); input != "" {
		return usagef("the result would overwrite %s; give -o another file", input)
	}
	var result bytes.Buffer
	cmd.SetOut(&result)
	if err := print(format); err != nil {
		return err
	}
	if err := os.WriteFile(o.path, result.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	return nil
}

// overwritten returns the input that a path names, if any. Every file in an input folder counts,
// except a page.
func overwritten(path string, inputs []string) string {
	target, err := os.Stat(path)
	if err != nil {
		return ""
	}
	for _, input := range inputs {
		_, input = compare.SplitName(input)
		files := []string{input}
		entries, _ := os.ReadDir(input)
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".html" {
				files = append(files, filepath.Join(input, entry.Name()))
			}
		}
		for _, file := range files {
			if info, err := os.Stat(file); err == nil && os.SameFile(target, info) {
				return file
			}
		}
	}
	return ""
}
