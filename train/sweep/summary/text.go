package summary

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/sweep"
	"github.com/dendra/dendra/train/sweep/store"
)

// mostFrontier is how many trials of the frontier a terminal gets.
const mostFrontier = 12

// WriteText writes the summary for a terminal. Brief leaves out the frontier and the effects.
func (s *Summary) WriteText(w io.Writer, brief bool) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s.\n", s.state(), s.method())
	if len(s.Best) > 0 {
		fmt.Fprintf(&text, "\nBest trials\n%s", metrics.Align(s.trialTable(s.Best)))
	}
	if len(s.Best) > 0 && !brief {
		frontier, some := s.Frontier, ""
		if n := len(frontier); n > mostFrontier {
			frontier, some = nil, fmt.Sprintf(" (%d of %d)", mostFrontier, n)
			for i := range mostFrontier {
				frontier = append(frontier, s.Frontier[i*(n-1)/(mostFrontier-1)])
			}
		}
		fmt.Fprintf(&text, "\nFrontier of size against score%s\n%s", some, metrics.Align(s.trialTable(frontier)))
		for _, e := range s.Effects {
			fmt.Fprintf(&text, "\nEffect of %s\n%s", e.title(), metrics.Align(s.effectTable(e)))
		}
	}
	if s.Failures != nil {
		text.WriteString("\nFailures\n")
	}
	for _, f := range s.Failures {
		fmt.Fprintf(&text, "%d, first trial %d: %s\n", f.Trials, f.First, metrics.Plain(f.Error, 400))
	}
	if len(s.Best) > 0 {
		fmt.Fprintf(&text, "\n%s\n", strings.Replace(s.Caveat, ". ", ".\n", 1))
	}
	for _, t := range s.Tests {
		fmt.Fprintln(&text, DescribeTest(t, s.Study.Metric))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (e Effect) title() string {
	return fmt.Sprintf("%s: %.0f%% of the variance", e.Setting, 100*e.Share)
}

// trialTable returns a header and a line for each trial.
func (s *Summary) trialTable(trials []Trial) [][]string {
	header := slices.Concat([]string{"trial", "score", "± sd", s.Size}, columns(s.Study), dataColumns(s.Study))
	lines := [][]string{header}
	for _, t := range trials {
		line := []string{strconv.Itoa(t.Trial), metrics.Percent(t.Score), fmt.Sprintf("%.2f", 100*t.Spread), fmt.Sprintf("%.1f", s.size(t.Result))}
		for _, value := range t.Settings {
			line = append(line, metrics.Plain(cmp.Or(cell(value), "-"), 40))
		}
		for _, score := range dataScores(t.Figures) {
			line = append(line, metrics.Percent(score))
		}
		lines = append(lines, line)
	}
	return lines
}

func (s *Summary) effectTable(e Effect) [][]string {
	lines := [][]string{{store.Column(e.Setting), "trials", "mean", "best", s.Size}}
	for _, l := range e.Levels {
		lines = append(lines, []string{metrics.Plain(l.Value, 40), strconv.Itoa(l.Trials), metrics.Percent(l.Mean), metrics.Percent(l.Best), fmt.Sprintf("%.1f", l.Size)})
	}
	return lines
}

func columns(study *sweep.Study) (names []string) {
	for _, name := range study.Columns() {
		names = append(names, store.Column(name))
	}
	return names
}

// dataColumns names a score for each data set, if there are several.
func dataColumns(study *sweep.Study) (names []string) {
	for i := 0; i < len(study.Data) && len(study.Data) > 1; i++ {
		names = append(names, fmt.Sprint("score_", i+1))
	}
	return names
}

// dataScores fills those columns.
func dataScores(f *store.Figures) (scores []float64) {
	for i := 0; i < len(f.Splits) && len(f.Splits) > 1; i++ {
		scores = append(scores, metrics.SpreadOf(f.Splits[i]).Mean)
	}
	return scores
}

func cell(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// WriteCSV writes a row for each finished trial, at its highest rung. It has no times, so equal
// studies give equal files.
func WriteCSV(w io.Writer, study *sweep.Study, db *store.DB) error {
	out := csv.NewWriter(w)
	figures := slices.Concat([]string{"score_sd", "accuracy", "balanced_accuracy", "f1", "comparators", "literals", "terms"}, dataColumns(study))
	if err := out.Write(slices.Concat([]string{"trial", "score"}, columns(study), figures, []string{"rung", "error"})); err != nil {
		return err
	}
	err := db.EachTrial(func(r store.Result) error {
		row, numbers := []string{strconv.Itoa(r.Trial), ""}, make([]string, len(figures))
		for _, value := range r.Settings {
			row = append(row, table.SafeCell(cell(value)))
		}
		if f := r.Figures; f != nil {
			row[1] = cell(f.Score)
			for i, x := range append([]float64{f.Spread, f.Accuracy, f.Balanced, f.F1, f.Comparators, f.Literals, f.Terms}, dataScores(f)...) {
				numbers[min(i, len(numbers)-1)] = cell(x)
			}
		}
		return out.Write(slices.Concat(row, numbers, []string{strconv.Itoa(r.Rung), table.SafeCell(r.Error)}))
	})
	if out.Flush(); err != nil {
		return err
	}
	return out.Error()
}
