package table

import (
	"strconv"
	"strings"
	"unicode"
)

// SafeCell returns text as it must be written to a CSV file or an HTML table so that a spreadsheet
// keeps it as text. What would run as a formula gets a leading apostrophe. Numbers such as -1 and
// +1, and signs on their own, stay as they are.
func SafeCell(text string) string {
	body := strings.TrimLeftFunc(text, unicode.IsSpace)
	if body == "" || strings.IndexByte("=+-@", body[0]) < 0 || strings.Trim(body, "+-") == "" {
		return text
	}
	if strings.Trim(body, "+-0123456789.,eE") == "" {
		if _, err := strconv.ParseFloat(strings.ReplaceAll(body, ",", "."), 64); err == nil {
			return text
		}
	}
	return "'" + text
}
