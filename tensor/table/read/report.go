package read

import (
	"fmt"
	"strconv"
)

// Report says how a file was understood.
type Report struct {
	// Format describes the file's form in words.
	Format string
	// Rows counts the rows that were read.
	Rows int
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
