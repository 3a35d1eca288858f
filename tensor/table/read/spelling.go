package read

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// absence says how surely a cell stands for a missing value.
type absence uint8

const (
	present absence = iota
	// absentAmongNumbers is a word such as "none", which can also be a category.
	absentAmongNumbers
	// absentUsually is a word such as "NA", which can also be a class.
	absentUsually
	absent
)

func absenceOf(text string) absence {
	switch text {
	case "", "?":
		return absent
	case "NA", "N/A", "n/a", "NaN", "nan", "-nan", "NAN", "NULL", "null", "#N/A", "<NA>", "<null>", "NaT", `\N`:
		return absentUsually
	}
	if len(text) <= len("missing") && !isDigit(text[0]) {
		switch strings.ToLower(text) {
		case "na", "n/a", "n.a.", "nan", "null", "none", "nil", "missing", "-", "--", "–", "—", ".":
			return absentAmongNumbers
		}
	}
	return present
}

// absenceOf adds the user's word to the usual spellings.
func (o *Options) absenceOf(text string) absence {
	switch {
	case slices.Contains(o.Missing, text):
		return absent
	case text != "" && slices.Contains(o.NotMissing, text):
		return present
	}
	return absenceOf(text)
}

// key is equal for spellings that software, not people, makes of one name: composed and decomposed
// accents, kinds of space, 2 and 2.0 and +2, TRUE and true.
func key(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return strings.Join(strings.Fields(norm.NFC.String(text)), " ")
	}
	switch text {
	case "TRUE", "True", "FALSE", "False":
		return strings.ToLower(text)
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "+"), ".")
	if bare := strings.TrimPrefix(whole, "-"); bare != "" && strings.Trim(bare, digits) == "" &&
		strings.Trim(fraction, "0") == "" && !strings.HasSuffix(text, ".") {
		return whole
	}
	return text
}

// lookalikes returns two names that differ only in letter case, width or a final period.
func lookalikes(names []string) (a, b string, found bool) {
	seen := make(map[string]string, len(names))
	for _, name := range names {
		plain := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")
		if other, ok := seen[plain]; ok && len(plain) > 1 {
			return other, name, true
		}
		seen[plain] = name
	}
	return "", "", false
}

// matcher finds text among a model's categories or classes.
type matcher map[string]int

func newMatcher(names []string) matcher {
	m := make(matcher, len(names))
	for i, name := range names {
		m[key(strings.TrimSpace(name))] = i
	}
	for i, name := range names {
		m[name] = i
	}
	return m
}

func (m matcher) find(text string) (int, bool) {
	i, ok := m[text]
	if !ok {
		i, ok = m[key(text)]
	}
	return i, ok
}
