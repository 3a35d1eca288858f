package read

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/unicode/norm"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
)

// Options settles what a file leaves open. The zero value finds everything out. A column is given
// by its name, in any letter case, or by its position from 1.
type Options struct {
	// Label is the column to predict. By default it is the one that the format or its name marks as
	// such, and otherwise the last.
	Label string `json:",omitempty"`
	// Unlabelled reads every column as a feature, and accepts a table that cannot be trained on.
	Unlabelled bool `json:",omitempty"`
	// Group is a column whose equal values mark rows that a split must keep together.
	Group string `json:",omitempty"`
	// Ignore lists columns to leave out.
	Ignore []string `json:",omitempty"`
	// Keep lists columns to use although they look like identifiers, counters, dates or free text.
	Keep []string `json:",omitempty"`
	// Categorical lists columns whose values are all categories, numbers too.
	Categorical []string `json:",omitempty"`
	// Carry lists columns whose text [Stream] passes on.
	Carry []string `json:",omitempty"`
	// Missing lists further words for a missing value, and NotMissing usual ones that are values here.
	Missing    []string `json:",omitempty"`
	NotMissing []string `json:",omitempty"`

	// Format is "csv", "arff" or "libsvm". It applies to text.
	Format string `json:",omitempty"`
	// Delimiter is one character, or "comma", "semicolon", "tab" or "space".
	Delimiter string `json:",omitempty"`
	// Decimal is "point" or "comma". The other mark may then stand between thousands.
	Decimal string `json:",omitempty"`
	// Encoding is a name from the WHATWG Encoding Standard. The default is UTF-8.
	Encoding string `json:",omitempty"`
	// Header is "yes" or "no".
	Header string `json:",omitempty"`
	// SkipLines is the number of lines above the table.
	SkipLines int `json:",omitempty"`
	// Sheet is a sheet of a workbook, by name or position. The default is the first that holds a table.
	Sheet string `json:",omitempty"`

	// Threads limits the cores that parse; 0 stands for all. The table does not depend on it.
	Threads int `json:"-"`
	// Stdin is what the path "-" reads. The default is the process's standard input.
	Stdin io.Reader `json:"-"`

	// wordy holds the positions of columns that a first reading found to hold categories.
	wordy []int
}

// OptionError is a mistake in [Options] that shows without any file.
type OptionError struct{ error }

func optionErrorf(format string, args ...any) error { return OptionError{fmt.Errorf(format, args...)} }

func (o *Options) validate() error {
	for _, choice := range []struct {
		flag, value string
		allowed     []string
	}{
		{"input-format", o.Format, []string{"csv", "arff", "libsvm"}},
		{"decimal", o.Decimal, []string{"point", "comma"}},
		{"header", o.Header, []string{"yes", "no"}},
	} {
		if choice.value != "" && !slices.Contains(choice.allowed, choice.value) {
			return optionErrorf("--%s cannot be %q; choose from %s", choice.flag, choice.value, strings.Join(choice.allowed, ", "))
		}
	}
	if _, ok := o.delimiter(); !ok && o.Delimiter != "" {
		return optionErrorf("--delimiter cannot be %q; give comma, semicolon, tab, space or one character that no number has", o.Delimiter)
	}
	if _, err := htmlindex.Get(o.Encoding); err != nil && o.Encoding != "" {
		return optionErrorf("--encoding cannot be %q; examples are windows-1252, iso-8859-2, shift_jis and utf-16le", o.Encoding)
	}
	if o.SkipLines < 0 {
		return optionErrorf("--skip-lines cannot be negative")
	}
	if at := slices.IndexFunc(o.Missing, isNumber); at >= 0 {
		return optionErrorf("--missing takes words; an exported circuit would read %s as a number, so empty those cells instead", o.Missing[at])
	}
	return nil
}

func (o *Options) delimiter() (byte, bool) {
	if c, ok := map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' '}[o.Delimiter]; ok {
		return c, true
	} else if len(o.Delimiter) == 1 {
		return o.Delimiter[0], canDelimit(o.Delimiter[0])
	}
	return 0, false
}

// threads also bounds the blocks in flight, and so the memory. More would only wait for the disk.
func (o *Options) threads() int { return min(team.Budget(o.Threads), 16) }

func (f *file) names() []string {
	names := make([]string, len(f.columns))
	for j, c := range f.columns {
		names[j] = c.name
	}
	return names
}

func (f *file) finder() table.Finder { return table.NewFinder(f.names()) }

// choose returns the columns that a flag lists. A name wins over a position.
func (f *file) choose(flag string, given ...string) (chosen []*column, err error) {
	if len(given) == 0 {
		return nil, nil
	}
	finder := f.finder()
	for _, name := range given {
		j := finder.Find(norm.NFC.String(strings.TrimSpace(name)))
		if position, err := strconv.Atoi(name); j < 0 && err == nil && position >= 1 && position <= len(f.columns) {
			j = position - 1
		}
		if j < 0 {
			return nil, fmt.Errorf("--%s: there is no column %s; give a position from 1 to %d, or one of %s",
				flag, table.Quote(name), len(f.columns), table.List(f.names(), 12))
		}
		chosen = append(chosen, f.columns[j])
	}
	return chosen, nil
}
