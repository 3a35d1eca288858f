package emit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dendra/dendra/circuit"
)

// pyFloat returns an expression for exactly x. Python rounds a literal to a double first, and for a
// few numbers that spoils the shortest decimal.
func pyFloat(x float32) string {
	text := goFloat(x)
	if twice, _ := strconv.ParseFloat(text, 64); float32(twice) != x {
		text = strconv.FormatFloat(float64(x), 'g', -1, 64)
	}
	return "_f32(" + text + ")"
}

// pyString returns a string literal. Python reads Go's ASCII escapes alike.
func pyString(text string) string { return strconv.QuoteToASCII(text) }

func pyList(p *page, declaration string, items []string) {
	p.wrap(declaration+" = [", items, ", ", "    ", "]")
}

func bracketed(items ...string) string { return "[" + strings.Join(items, ", ") + "]" }

func (j *job) python() []byte {
	var p page
	p.line("# %s\n\"\"\"%s", marker, j.summary())
	p.WriteString(`
Each function takes a data frame or a dict of columns, found by name, with categories as text. Or it
takes a matrix whose columns are INPUTS, with a category as its index. NaN is a missing value.
"""

from __future__ import annotations

from typing import Any

import numpy as np

_f32 = np.float32

`)
	pyList(&p, "CLASSES: list[str]", each(j.Classes, pyString))
	pyList(&p, "INPUTS: list[str]", each(j.Inputs, func(in circuit.Input) string { return pyString(in.Name) }))
	p.line("CATEGORIES: dict[str, list[str]] = {")
	for _, in := range j.Inputs {
		if in.Categorical() {
			p.wrap("    "+pyString(in.Name)+": [", each(in.Categories, pyString), ", ", "        ", "],")
		}
	}
	p.line("}\n# What a missing value is read as.")
	pyList(&p, "_FILLS: list[Any]", each(j.Inputs, func(in circuit.Input) string { return pyFloat(fill(in)) }))
	p.WriteString(`

def _column(name: str, values: Any) -> Any:
    if name not in CATEGORIES:
        return values
    index = {category: i for i, category in enumerate(CATEGORIES[name])}

    def find(value: Any) -> int:
        # A data frame holds the category 2 as 2.0 if its column has a gap.
        if isinstance(value, (float, np.floating)):
            return -1 if np.isnan(value) else index.get(str(value), index.get(str(value).removesuffix(".0"), -1))
        return -1 if value is None else index.get(str(value), -1)

    return [find(value) for value in values]


def _chunks(data: Any) -> Any:
    """Yields float32 arrays of inputs by rows, with missing values filled."""
    with np.errstate(over="ignore"):
        if hasattr(data, "keys"):
            x = np.empty((len(INPUTS), len(data[next(iter(INPUTS or data.keys()))])), _f32)
            for i, name in enumerate(INPUTS):
                x[i] = np.asarray(_column(name, data[name]), _f32).reshape(x.shape[1])
        else:
            x = np.atleast_2d(np.asarray(data, _f32)).T
    if x.ndim != 2 or len(x) != len(INPUTS):
        raise ValueError(f"each row must hold {len(INPUTS)} values: {INPUTS}")
    fills = np.array(_FILLS, _f32)[:, None]
    for start in range(0, max(x.shape[1], 1), 8192):
        part = np.ascontiguousarray(x[:, start : start + 8192])
        yield np.where(np.isnan(part), fills, part)
`)
	j.pySums(&p)
	j.pyFired(&p)
	j.pyDecision(&p)
	return p.Bytes()
}

func (j *job) pySums(p *page) {
	if len(j.Sums) == 0 {
		return
	}
	products, of := j.Products()
	p.line("\n\n# Product i + 1 is an earlier one times a code. Product 0 is 1.")
	pyList(p, "_FACTORS: list[tuple[int, int]]", each(products, func(f circuit.Product) string { return fmt.Sprintf("(%d, %d)", f.Left+1, f.Code) }))
	p.line("# Each sum's terms, as a weight and a product.\n_TERMS: list[list[tuple[int, int]]] = [")
	for s, sum := range j.Sums {
		terms := make([]string, len(sum.Terms))
		for t, term := range sum.Terms {
			terms[t] = fmt.Sprintf("(%d, %d)", term.Weight, of[s][t]+1)
		}
		p.wrap("    [", terms, ", ", "     ", "],")
	}
	p.WriteString(`]


def _scaled(x: Any, shift: int, low: int, high: int) -> Any:
    return np.clip(np.floor(x.astype(np.float64) * 2.0**shift), low, high).astype(np.int64)


def _sums(x: Any) -> list[Any]:
    codes: list[Any] = [
`)
	for _, code := range j.Codes {
		if j.Inputs[code.Input].Categorical() {
			p.line("        (x[%d] == %d).astype(np.int64),", code.Input, code.Category)
		} else {
			p.line("        _scaled(x[%d], %d, %d, %d) - np.int64(%d),", code.Input, code.Shift, code.Low, code.High, code.Zero)
		}
	}
	p.WriteString(`    ]
    products = [np.ones(x.shape[1], np.int64)]
    for left, code in _FACTORS:
        products.append(products[left] * codes[code])
    return [sum((np.int64(weight) * products[i] for weight, i in terms), 0 * products[0]) for terms in _TERMS]
`)
}

func (j *job) pyFired(p *page) {
	p.line("\n\ndef _fired(x: Any) -> Any:\n    \"\"\"Returns whether each rule holds on each row. One more, at the end, always does.\"\"\"")
	if _, onSums := j.planeTests(); len(onSums) > 0 {
		p.line("    sums = _sums(x)")
	}
	p.line("    fired = np.ones((%d, x.shape[1]), bool)", len(j.Dendrites)+1)
	for i, d := range j.Dendrites {
		p.line("    # %s\n    fired[%d] = %s", j.comment(i), i, cmp.Or(strings.Join(each(d.Literals, func(l circuit.Literal) string {
			switch k := j.Comparators[l.Comparator]; k.Test {
			case circuit.Is:
				return fmt.Sprintf("(x[%d] %s %d)", k.Source, either(l.Not, "!=", "=="), k.Level)
			case circuit.SumAtLeast:
				return fmt.Sprintf("(sums[%d] %s %d)", k.Source, either(l.Not, "<", ">="), k.Level)
			default:
				return fmt.Sprintf("(x[%d] %s %s)", k.Source, either(l.Not, "<", ">="), pyFloat(k.Threshold))
			}
		}), " & "), "True"))
	}
	p.line("    return fired\n\n")
}

func (j *job) pyDecision(p *page) {
	index := "np.concatenate([np.array(_ANSWERS)[_fired(x).argmax(axis=0)] for x in _chunks(data)])"
	if j.Decision == circuit.RuleList {
		p.line("# The class of each rule, and then the default.")
		pyList(p, "_ANSWERS", decimals(j.answers()))
	} else {
		index = "scores(data).argmax(axis=1)"
		p.line("# Each rule's points, and then those that every row starts with.")
		pyList(p, "_WEIGHTS", each(j.votes(), func(w []int32) string { return bracketed(decimals(w)...) }))
		p.WriteString(`

def scores(data: Any) -> Any:
    """Returns each class's score on each row. The first of the largest wins."""
    weights = np.array(_WEIGHTS, np.float64)  # exact, and far quicker to multiply than integers
    return np.concatenate([_fired(x).T.astype(np.float64) @ weights for x in _chunks(data)]).astype(np.int64)
`)
	}
	if j.HasProbabilities() {
		p.line(`

def predict_proba(data: Any) -> Any:
    """Returns the probability of each of CLASSES on each row."""
    points = scores(data)
    odds = np.exp(%v * (points - points.max(axis=1, keepdims=True)))
    return odds / odds.sum(axis=1, keepdims=True)`, j.Scale)
	}
	p.line(`

def predict_index(data: Any) -> Any:
    """Returns each row's class, as an index into CLASSES."""
    return %s


def predict(data: Any) -> Any:
    """Returns each row's label."""
    return np.array(CLASSES, object)[predict_index(data)]`, index)
}

// answers returns the class of each rule of a list, and then the default.
func (j *job) answers() []int64 {
	return append(each(j.Dendrites, func(d circuit.Dendrite) int64 { return int64(d.Class) }), int64(j.Default))
}

// votes returns the weights of each dendrite of a vote, and then the bias.
func (j *job) votes() [][]int32 {
	return append(each(j.Dendrites, func(d circuit.Dendrite) []int32 { return d.Weights }), j.Bias)
}
