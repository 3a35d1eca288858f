package read

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dendra/dendra/tensor/table"
)

// notation is the way in which a column's numbers are written.
type notation struct {
	comma bool
	// grouped lets the mark that is not the decimal one stand between thousands. Spaces and
	// apostrophes always may.
	grouped bool
}

// marks returns the decimal mark and the other one.
func (n notation) marks() (decimal, other byte) {
	if n.comma {
		return ',', '.'
	}
	return '.', ','
}

// parse returns the value of a number that float32 can hold.
func (n notation) parse(text string) (float32, bool) {
	const short = 32
	if len(text) <= short {
		var padded [short + padding]byte
		copy(padded[:], text)
		mark, _ := n.marks()
		if x, end, ok := scanNumber(padded[:], 0, mark); ok && end == len(text) {
			return x, true
		}
	}
	x, ok := n.exact(text)
	return float32(x), ok && !math.IsInf(float64(float32(x)), 0)
}

// exact is the definition of a number. One that is too large comes back as an infinity.
func (n notation) exact(text string) (float64, bool) {
	if text == "" || !isDigit(text[len(text)-1]) && text[len(text)-1] != '.' && text[len(text)-1] != ',' {
		return 0, false
	}
	text = strings.ReplaceAll(text, "−", "-")
	sign := ""
	if text[0] == '-' || text[0] == '+' {
		sign, text = text[:1], text[1:]
	}
	mark, _ := n.marks()
	cut := strings.IndexFunc(text, func(r rune) bool { return r == rune(mark) || r == 'e' || r == 'E' })
	if cut < 0 {
		cut = len(text)
	}
	whole, ok := n.ungroup(text[:cut])
	rest := text[cut:]
	if rest != "" && rest[0] == mark {
		whole, rest = whole+".", rest[1:]
	}
	if !ok || strings.Trim(rest, "0123456789eE+-") != "" {
		return 0, false
	}
	x, err := strconv.ParseFloat(sign+whole+rest, 64)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

// ungroup returns the digits of a whole number, without whatever marks its thousands.
func (n notation) ungroup(text string) (string, bool) {
	rest := strings.TrimLeft(text, digits)
	if rest == "" {
		return text, true
	}
	separator, size := utf8.DecodeRuneInString(rest)
	_, other := n.marks()
	if lead := len(text) - len(rest); lead == 0 || lead > 3 || text[0] == '0' ||
		!strings.ContainsRune(" \u00a0\u202f\u2009'’", separator) && (!n.grouped || separator != rune(other)) {
		return "", false
	}
	for group := range strings.SplitSeq(rest[size:], rest[:size]) {
		if len(group) != 3 || strings.Trim(group, digits) != "" {
			return "", false
		}
	}
	return strings.ReplaceAll(text, rest[:size], ""), true
}

const digits = "0123456789"

func isDigit(c byte) bool { return c-'0' < 10 }

// readings says whether text is a number with a decimal point, and whether it is one with a decimal comma.
func readings(text string) (point, comma bool) {
	if _, ok := (notation{}).parse(text); ok {
		if at := strings.IndexByte(text, '.'); at < 0 || len(text)-at != len(".000") {
			return true, at < 0
		}
	}
	_, point = notation{grouped: true}.exact(text)
	_, comma = notation{comma: true, grouped: true}.exact(text)
	return point, comma
}

// isNumber reports whether text is a number in any notation.
func isNumber(text string) bool {
	if _, ok := (notation{}).parse(text); ok {
		return true
	}
	point, comma := readings(text)
	return point || comma
}

// flaw says what is wrong with text that is meant as a number but does not parse. It is empty for a word.
func (n notation) flaw(text string) string {
	if _, ok := n.exact(text); ok {
		return "is beyond the range of float32"
	}
	switch point, comma := readings(text); {
	case point && comma:
		return fmt.Sprintf("may mean %s or %s; settle it with --decimal point or --decimal comma",
			strings.NewReplacer(",", "", ".", "").Replace(text), strings.ReplaceAll(text, ",", "."))
	case comma:
		return "is written for a decimal comma; if the whole file is, give --decimal comma"
	case point:
		return "is written for a decimal point; if the whole file is, give --decimal point"
	}
	switch bare := strings.TrimLeft(text, "+-"); {
	case strings.EqualFold(bare, "inf"), strings.EqualFold(bare, "infinity"), bare == "∞":
		return "is infinite; correct it, or read it as missing with " + missingFlag(text)
	case len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' && isNumber(text[1:len(text)-1]),
		strings.HasSuffix(text, "-") && isNumber(text[:len(text)-1]):
		return "looks like a negative number; write it with a leading minus sign"
	}
	return ""
}

// unit returns what stands beside the number in text such as "12.5 kg", "40%" or "$3", if anything.
func unit(text string) string {
	if symbol, size := utf8.DecodeRuneInString(text); unicode.Is(unicode.Sc, symbol) && isNumber(strings.TrimSpace(text[size:])) {
		return text[:size]
	}
	number := strings.TrimRightFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	if !isNumber(number) {
		return ""
	}
	return strings.TrimSpace(text[len(number):])
}

// inferNotations finds each column's notation from some rows. A column that does not show its
// decimal mark takes the comma only if the others show nothing else. Thousands are accepted only
// where a column proves them, as 1,234.5 does, so that a lone 1,234 is never guessed at.
func inferNotations(rows []record, columns []*column) {
	if !slices.ContainsFunc(rows, func(r record) bool { return slices.ContainsFunc(r.cells, hasSeparators) }) {
		return
	}
	var open []*column
	var anyPoint, anyComma bool
	for j, c := range columns {
		var numbers, words, points, commas int
		var pointGrouped, commaGrouped bool
		for _, r := range rows {
			cell := r.cell(j)
			point, comma := readings(cell)
			switch {
			case point && !comma:
				points++
				pointGrouped = pointGrouped || strings.Contains(cell, ",")
			case comma && !point:
				commas++
				commaGrouped = commaGrouped || strings.Contains(cell, ".")
			}
			if point || comma {
				numbers++
			} else if absenceOf(cell) == present {
				words++
			}
		}
		switch {
		case words > numbers || points+commas == 0:
			open = append(open, c)
		case commas > points:
			c.notation, anyComma = notation{comma: true, grouped: commaGrouped}, true
		default:
			c.notation, anyPoint = notation{grouped: pointGrouped}, true
		}
	}
	for _, c := range open {
		c.notation.comma = anyComma && !anyPoint
		if at := slices.IndexFunc(rows, func(r record) bool { return hasSeparators(r.cell(c.position - 1)) }); at >= 0 && c.notation.comma {
			c.borrowed = rows[at].cell(c.position - 1)
		}
	}
}

func hasSeparators(cell string) bool {
	return strings.IndexByte(cell, ',') >= 0 || strings.IndexByte(cell, '.') != strings.LastIndexByte(cell, '.')
}

func (f *file) noteBorrowed(c *column) {
	if c.borrowed != "" {
		f.notef("column %s: %s is read as %s, since other columns have decimal commas", c, table.Quote(c.borrowed), strings.ReplaceAll(c.borrowed, ",", "."))
	}
}
