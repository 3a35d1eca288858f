package read

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Report says how a file was understood.
type Report struct {
	// Format describes the file's form in words.
	Format string
	// Rows counts the rows of the table.
	Rows int
	// LeftOut holds the rows that were left out for want of a label, or as totals: their positions from
	// 0 among the file's rows, rising. Blank lines are not rows.
	LeftOut []int32
	// Columns describes every column of a file to train on, in order.
	Columns []ColumnReport
	// Notes holds what the user should be told, one line each.
	Notes []string
}

// ColumnReport says what became of a column.
type ColumnReport struct {
	Name string
	Role Role
	// Reason says why a column was left out.
	Reason string
}

// Role is the use that is made of a column.
type Role string

// The roles.
const (
	Numeric     Role = "number"
	Categorical Role = "category"
	Label       Role = "label"
	Group       Role = "group"
	LeftOut     Role = "left out"
)

func (f *file) notef(format string, args ...any) {
	f.report.Notes = append(f.report.Notes, fmt.Sprintf(format, args...))
}

// count spells a number of things.
func count(n int, thing string) string {
	switch {
	case n == 1:
		return "1 " + thing
	case thing == "class":
		thing = "classe"
	}
	return strconv.Itoa(n) + " " + thing + "s"
}

// argument returns text for advice that may be pasted into a shell, or else a stand-in.
func argument(text, standIn string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.+-/", r)
	}
	if len(text) > 40 || strings.TrimFunc(text, plain) != "" {
		return standIn
	}
	return text
}

// flag spells the column for a command line.
func (c *column) flag() string { return argument(c.name, strconv.Itoa(c.position)) }

// missingFlag is the flag that reads a word as a missing value.
func missingFlag(word string) string { return "--missing " + argument(word, "WORD") }
