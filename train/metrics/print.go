package metrics

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dendra/dendra/tensor/table"
)

// Beyond so many classes, the matrix is left out, and then all but the worst classes.
const (
	matrixClasses = 12
	listedClasses = 30
)

// Percent writes a fraction as a percentage with two decimals.
func Percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }

// String gives the scores on one line.
func (s Scores) String() string {
	return fmt.Sprintf("accuracy %s (majority rate %s), balanced accuracy %s, macro F1 %s", Percent(s.Accuracy), Percent(s.Majority), Percent(s.Balanced), Percent(s.F1))
}

// Print writes the scores on one line, and then what [Confusion.PrintClasses] does.
func (c *Confusion) Print(w io.Writer) error {
	if _, err := fmt.Fprintf(w, "%s\n\n", c.Scores()); err != nil {
		return err
	}
	return c.PrintClasses(w)
}

// PrintClasses writes each class's scores beside its row of the matrix, and then the warnings.
func (c *Confusion) PrintClasses(w io.Writer) error {
	classes, matrix := c.PerClass(), len(c.Classes) <= matrixClasses
	lines, after := [][]string{ClassHeader()}, c.Warnings()
	if matrix {
		for _, name := range c.Classes {
			lines[0] = append(lines[0], "as "+Plain(name, 14))
		}
	} else if classes = slices.DeleteFunc(classes, func(s Class) bool { return s.Rows == 0 }); len(classes) > listedClasses {
		slices.SortStableFunc(classes, byRecall)
		after = slices.Insert(after, 0, fmt.Sprintf("These are the %d of %d classes with the lowest recall.", listedClasses, len(classes)))
		classes = classes[:listedClasses]
	}
	counts := append(slices.Clip(c.Counts), c.Unknown)
	for k, s := range classes {
		line := s.Cells()
		if matrix {
			for _, count := range counts[k] {
				line = append(line, strconv.Itoa(count))
			}
		}
		lines = append(lines, line)
	}
	text := Align(lines)
	if len(after) > 0 {
		text += "\n" + strings.Join(after, "\n") + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// ClassHeader names the cells of a class.
func ClassHeader() []string { return []string{"class", "rows", "recall", "precision", "F1"} }

// Cells gives the class's line in a table. A share of no rows is a dash.
func (s Class) Cells() []string {
	shown := func(fraction float64, of int) string {
		if of == 0 {
			return "-"
		}
		return Percent(fraction)
	}
	return []string{Plain(s.Name, 40), strconv.Itoa(s.Rows), shown(s.Recall, s.Rows), shown(s.Precision, s.Predicted), shown(s.F1, s.Rows+s.Predicted)}
}

func byRecall(a, b Class) int { return cmp.Compare(a.Recall, b.Recall) }

// Warnings says in sentences what accuracy alone would hide: a model that is no better than naming
// the commonest class, and classes whose recall is far below the accuracy.
func (c *Confusion) Warnings() (warnings []string) {
	const gap = 0.2
	scores := c.Scores()
	if scores.Majority < 1 && scores.Majority > 0 && scores.Accuracy <= scores.Majority {
		warnings = append(warnings, "Accuracy is no better than always naming the commonest class.")
	}
	poor := slices.DeleteFunc(c.PerClass()[:len(c.Classes)], func(s Class) bool { return s.Rows == 0 || s.Recall > scores.Accuracy-gap })
	if len(poor) == 0 {
		return warnings
	}
	worst := slices.MinFunc(poor, byRecall)
	text := fmt.Sprintf("Accuracy hides a poor recall: class %s is found in %d of its %d rows (%s)", table.Quote(worst.Name), worst.Right, worst.Rows, Percent(worst.Recall))
	if len(poor) > 1 {
		text += fmt.Sprintf(", the worst of %d such classes", len(poor))
	}
	return append(warnings, text+".")
}

// Plain makes a user's name fit for a terminal: at most so many letters, and no control codes.
func Plain(name string, letters int) string {
	if utf8.RuneCountInString(name) > letters {
		name = string([]rune(name)[:letters-1]) + "…"
	}
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// Align lays out lines of cells as columns: the first flush left, the others flush right.
func Align(lines [][]string) string {
	var widths []int
	for _, line := range lines {
		for j, cell := range line {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, line := range lines {
		row := fmt.Sprintf("%-*s", widths[0], line[0])
		for j, cell := range line[1:] {
			row += fmt.Sprintf("  %*s", widths[j+1], cell)
		}
		text.WriteString(strings.TrimRight(row, " ") + "\n")
	}
	return text.String()
}
