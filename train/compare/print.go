package compare

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/dendra/dendra/train/metrics"
)

const nameLetters = 60

// pValue writes a p value with three digits.
func pValue(p float64) string {
	if p < 1e-12 {
		return "<1e-12"
	}
	return fmt.Sprintf("%#.3g", p)
}

// Table gives a header and a line for each method, with scores in percent and differences in points.
func (d DataSet) Table(score metrics.Score) [][]string {
	lines := [][]string{{"method", score.Title() + " %", "difference", "95% interval", "p", "won/tied/lost"}}
	for _, r := range d.Results {
		line := []string{metrics.Plain(r.Method, nameLetters), r.Percent(len(d.Splits)), "", "", "", ""}
		if p := r.Paired; p != nil {
			line[2], line[5] = fmt.Sprintf("%+.2f", 100*p.Difference), fmt.Sprintf("%d/%d/%d", p.Wins, p.Ties, p.Losses)
			if in := p.Interval; in != nil {
				line[3], line[4] = fmt.Sprintf("(%+.2f, %+.2f)", 100*in.Low, 100*in.High), pValue(in.P)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// Verdict says which methods' intervals leave out zero. It is empty if there are no intervals.
func (d DataSet) Verdict() string {
	var better, worse []string
	for _, r := range d.Results[1:] {
		switch in := r.Paired.Interval; {
		case in == nil:
			return ""
		case in.Low > 0:
			better = append(better, r.Method)
		case in.High < 0:
			worse = append(worse, r.Method)
		}
	}
	return verdict(d.Results[0].Method, better, worse)
}

func verdict(control string, better, worse []string) string {
	control = metrics.Plain(control, nameLetters)
	var sentences []string
	for i, methods := range [][]string{better, worse} {
		for j, name := range methods {
			methods[j] = metrics.Plain(name, nameLetters)
		}
		if methods != nil {
			sentences = append(sentences, fmt.Sprintf("%s than %s: %s.", []string{"Better", "Worse"}[i], control, strings.Join(methods, ", ")))
		}
	}
	if sentences == nil {
		return fmt.Sprintf("No difference from %s is shown at the 5%% level.", control)
	}
	return strings.Join(sentences, " ")
}

// Table gives a header and a line for each method.
func (f *Friedman) Table() [][]string {
	lines := [][]string{{"method", "mean rank", "z", "p", "adjusted p"}}
	for j, r := range f.Ranks {
		line := []string{metrics.Plain(r.Method, nameLetters), fmt.Sprintf("%.4f", r.Mean), "", "", ""}
		if j > 0 {
			line[2], line[3], line[4] = fmt.Sprintf("%.6f", r.Z), sixPlaces(r.P), sixPlaces(r.Adjusted)
		}
		lines = append(lines, line)
	}
	return lines
}

func sixPlaces(p float64) string {
	if p < 5e-7 {
		return "<0.000001"
	}
	return fmt.Sprintf("%.6f", p)
}

// Heading gives the result of the test of all methods together, whose blocks have that name.
func (f *Friedman) Heading(blocks string) string {
	return fmt.Sprintf("Friedman test over %d %s: χ²(%d) = %.2f, p %s. The Bonferroni–Dunn critical difference is %.3f.",
		f.Blocks, blocks, len(f.Ranks)-1, f.ChiSquare, strings.Replace("= "+pValue(f.P), "= <", "< ", 1), f.Critical)
}

// Verdict says which methods rank significantly apart from the first, if the methods differ at all.
func (f *Friedman) Verdict() string {
	var better, worse []string
	for _, r := range f.Ranks {
		switch {
		case f.P >= Level || r.Adjusted >= Level:
		case r.Z < 0:
			better = append(better, r.Method)
		default:
			worse = append(worse, r.Method)
		}
	}
	return verdict(f.Ranks[0].Method, better, worse)
}

// Text is the heading, the table and the verdict.
func (f *Friedman) Text(blocks string) string {
	return f.Heading(blocks) + "\n" + metrics.Align(f.Table()) + f.Verdict() + "\n"
}

// Blocks names the blocks of the Friedman test.
func (c *Comparison) Blocks() string {
	if c.FoldBlocks {
		return "splits"
	}
	return "data sets"
}

// Print writes the comparison as text, without its notes.
func (c *Comparison) Print(w io.Writer, score metrics.Score) error {
	var parts []string
	for _, d := range c.Data {
		heading := metrics.Plain(d.Name, nameLetters)
		if len(d.Splits) > 1 {
			heading += fmt.Sprintf(", %d splits", len(d.Splits))
		}
		parts = append(parts, strings.TrimSuffix(heading+"\n"+metrics.Align(d.Table(score))+d.Verdict(), "\n")+"\n")
	}
	if c.Friedman != nil {
		parts = append(parts, c.Friedman.Text(c.Blocks()))
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// WriteCSV writes a row for each method on each data set, in fractions.
func (c *Comparison) WriteCSV(w io.Writer) error {
	records := [][]string{{"data", "method", "splits", "mean", "sd", "difference", "low", "high", "p"}}
	for _, d := range c.Data {
		for _, r := range d.Results {
			cells := []any{d.Name, r.Method, len(d.Splits), r.Mean, r.SD, "", "", "", ""}
			if p := r.Paired; p != nil {
				if cells[5] = p.Difference; p.Interval != nil {
					cells[6], cells[7], cells[8] = p.Interval.Low, p.Interval.High, p.Interval.P
				}
			}
			records = append(records, record(cells...))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}
