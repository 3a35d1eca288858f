package read

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dendra/dendra/tensor/table"
)

// The reasons for which a column is left out.
const (
	reasonAsked   = "ignored"
	reasonEmpty   = "no values"
	reasonOneWord = "the same text in every row"
	reasonID      = "identifier"
	reasonCounter = "row counter"
	reasonDate    = "date or time"
	reasonText    = "free text"
	reasonMany    = "too many different values"
	reasonNested  = "lists or records"
	reasonNoInput = "not among @inputs"
)

// enough is the number of rows or values below which a pattern may be chance.
const enough = 20

// leak returns the reason to leave a feature out, if it would give the label away or fit noise, and
// whether its values repeat. The only feature of a table goes only if its name says so too.
func (tr *trainer) leak(c *column, feature *table.Column, label *table.Labels, only bool) (reason string, repeats bool) {
	hint := hintOf(c.name)
	if c.unnamed && c.position == 1 {
		hint = namesID
	}
	switch {
	case !hasValue(feature.Values):
		return reasonEmpty, false
	case c.kept || c.allowed != nil:
		return "", false
	case len(feature.Categories) == 1 && !only && !slices.ContainsFunc(feature.Values, func(x float32) bool { return x != x }):
		return reasonOneWord, false
	case feature.Categories != nil:
		return wordLeak(feature, label, hint)
	case only && hint == namesNothing:
		return "", false
	}
	return numberLeak(feature.Values, hint, c.position == 1, tr.headerless)
}

// hint is what a column's name suggests.
type hint uint8

const (
	namesNothing hint = iota
	namesDate
	namesText
	// namesNumber is a name such as "sample no", which may also be a quantity's.
	namesNumber
	// namesID is a name such as "store_id", which may also be a category's.
	namesID
	// namesUnit is a name such as "subject", for the thing that was measured.
	namesUnit
)

func hintOf(name string) hint {
	// Words are parted by what is not a letter, and by a capital after a small letter.
	var spaced []rune
	for _, r := range name {
		if n := len(spaced); n > 0 && unicode.IsUpper(r) && unicode.IsLower(spaced[n-1]) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, r)
	}
	words := strings.FieldsFunc(strings.ToLower(string(spaced)), func(r rune) bool { return !unicode.IsLetter(r) && r != '#' })
	if len(words) == 0 {
		return namesNothing
	}
	last, all := words[len(words)-1], strings.Join(words, "")
	among := func(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
	switch {
	case among(strings.TrimRight(strings.TrimSuffix(all, "id"), "#"), "subject patient participant speaker") || all == "id":
		return namesUnit
	case among(last, "id uid uuid guid identifier") || words[0] == "id", among(all, "unnamed indexlevel rowid rownames userid customerid passengerid"):
		return namesID
	case among(last, "no nr num number # key code") || among(all, "index idx row sample record case serial account customer user"):
		return namesNumber
	case among(last, "date time timestamp datetime at ts epoch") || words[0] == "date":
		return namesDate
	case among(last, "comment comments note notes remark remarks description text"):
		return namesText
	}
	return namesNothing
}

// numberLeak judges a numeric column by its first rows.
func numberLeak(values []float32, hint hint, first, headerless bool) (reason string, repeats bool) {
	values = values[:min(len(values), 1<<15)]
	if hint == namesDate && !slices.ContainsFunc(values, func(x float32) bool { return x == x && !isDateNumber(x) }) {
		return reasonDate, false
	}
	n, low, high, ones, rises, falls := 0, values[0], values[0], 0, 0, 0
	for i, x := range values {
		if x != x && hint != namesNothing {
			continue
		} else if x != x || !isWhole(x) {
			return "", false
		}
		if i > 0 && x == values[i-1] && hint < namesNumber && !first {
			return "", false
		} else if n++; n == 1 {
			low, high = x, x
		}
		if low, high = min(low, x), max(high, x); i > 0 {
			step := x - values[i-1]
			ones, rises, falls = ones+bit(step == 1), rises+bit(step > 0), falls+bit(step < 0)
		}
	}
	named, span := hint >= namesNumber, float64(high)-float64(low)+1
	// float32 cannot tell large neighbours apart, so they seem to repeat.
	blurred := high > 1<<24
	switch {
	case n > 2 && ones == n-1 && (named || n >= enough):
		return reasonCounter, false
	case low == high:
		return "", false
	case first && n >= enough && (rises == n-1 || blurred && falls == 0), hint >= namesID && blurred:
		return reasonID, false
	case hint == namesNumber && span >= enough && 10*ones >= 9*n:
		return reasonCounter, false
	}
	// Measurements would hardly avoid every tie within so narrow a range.
	crowded := n >= enough && span >= float64(n) && float64(n)*float64(n) >= 2*enough*span
	long := first && headerless && n >= enough && (&table.Column{Values: values}).Field(nil).Fill >= 1e5
	if !named && !crowded && !long {
		return "", false
	}
	seen := map[float32]bool{}
	for i, x := range values {
		if x == x {
			seen[x] = true
		}
		if !named && !long && len(seen) <= i {
			return "", false
		}
	}
	mostly := 10*len(seen) >= 9*n
	if crowded && len(seen) == n || long && mostly || hint == namesNumber && mostly && n >= enough ||
		hint >= namesID && (len(seen) >= enough || mostly && n > 2) || hint == namesUnit && len(seen) > 3 {
		return reasonID, !mostly
	}
	return "", false
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// isDateNumber reports whether x may be a recent day as spreadsheets count them or as yyyymmdd, or a
// Unix time in seconds or a finer unit.
func isDateNumber(x float32) bool {
	return x > 25_000 && x < 60_000 || x > 1900_00_00 && x < 2100_00_00 || x > 5e8
}

// wordLeak judges a categorical column.
func wordLeak(feature *table.Column, label *table.Labels, hint hint) (reason string, repeats bool) {
	names := feature.Categories
	counts, class := make([]int, len(names)), make([]int32, len(names))
	// pure is set while each value has rows of one class only.
	rows, pure := 0, label != nil
	for i, x := range feature.Values {
		if x == x {
			k := int(x)
			if rows, counts[k] = rows+1, counts[k]+1; pure {
				pure = counts[k] == 1 || class[k] == label.Index[i]
				class[k] = label.Index[i]
			}
		}
	}
	if reason := textReason(feature.Name, names, counts); reason != "" {
		return reason, false
	}
	n := len(names)
	mostly := 10*n >= 9*rows
	coded := !slices.ContainsFunc(names, func(name string) bool { return !strings.ContainsAny(name, digits) })
	switch {
	case mostly && (n >= 10 || n > 2 && (hint >= namesID || coded && n > 5)),
		hint >= namesID && pure && n >= 3*len(label.Names), hint == namesUnit && coded && n > 3,
		n >= enough && (hint >= namesID || 2*n > rows || 5*n > rows && (coded || pure) || enough*n > rows && coded && pure):
		return reasonID, !mostly
	}
	return "", false
}

// textReason finds dates and free text, given a column's different values and their counts.
func textReason(name string, names []string, counts []int) string {
	sample := min(len(names), 200)
	dates, words, single := 0, 0, 0
	for k, text := range names[:sample] {
		dates, words, single = dates+bit(isDate(text)), words+len(strings.Fields(text)), single+bit(counts[k] == 1)
	}
	switch {
	case 10*dates >= 9*sample || sample > 2 && dates == sample-1:
		return reasonDate
	case sample >= 5 && words >= 4*sample && 3*single >= sample, hintOf(name) == namesText && sample >= 5 && 3*single >= sample:
		return reasonText
	}
	return ""
}

func isDate(text string) bool {
	return len(text) >= len("1:30") && len(text) < 64 && strings.ContainsAny(text, digits) &&
		strings.ContainsAny(text, "-/.: ") && datePattern().MatchString(text)
}

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
		date  = `\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](\d\d)?\d\d|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|` +
			`(19|20)\d\d[-/](0[1-9]|1[0-2])|\d\d?\.?[- ]` + month + `[- ](\d\d)?\d\d|` + month + ` (\d\d?,? )?\d{4}`
		clock = `\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?([a-z]{1,4}|[-+]\d\d:?(\d\d)?)?`
	)
	return regexp.MustCompile(`(?i)^(([a-z]+,? )?(` + date + `)((t|,? )` + clock + `)?|` + clock + `)$`)
})
