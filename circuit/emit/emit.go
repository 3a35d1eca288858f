// Package emit writes a circuit as text, a drawing, source code or hardware.
//
// Each language has one small writer, and all read the same circuit. The output depends on nothing
// but the circuit and the options. It may import tensor, kernels, circuit and circuit/probe.
package emit

import (
	"bytes"
	"fmt"
	"strings"
)

// page collects generated text.
type page struct{ bytes.Buffer }

// line writes one formatted line.
func (p *page) line(format string, args ...any) {
	fmt.Fprintf(p, format, args...)
	p.WriteByte('\n')
}

// wrap writes the items with a separator, in lines of about 110 columns. The first line starts
// with head, the others with indent, and the last ends with tail.
func (p *page) wrap(head string, items []string, separator, indent, tail string) {
	const width = 110
	p.WriteString(head)
	column := len(head)
	for i, item := range items {
		switch {
		case i == 0:
		case column+len(separator)+len(item) > width:
			p.WriteString(strings.TrimRight(separator, " ") + "\n" + indent)
			column = len(indent)
		default:
			p.WriteString(separator)
			column += len(separator)
		}
		p.WriteString(item)
		column += len(item)
	}
	p.WriteString(tail + "\n")
}

// each maps the items through a function.
func each[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

func decimals[T int | int32 | int64](items []T) []string {
	return each(items, func(n T) string { return fmt.Sprint(n) })
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// either returns yes if the condition holds, and otherwise no.
func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
