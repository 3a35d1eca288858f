package grow

import "slices"

// maxLength is the most literals in a dendrite.
const maxLength = 8

// A test is the comparator that one bin of a feature stands for.
type test struct {
	feature int32
	bin     uint8
}

// A literal is a test or its inverse.
type literal struct {
	test
	not bool
}

// A dendrite fires on the rows that meet all its literals. Its slices are replaced and never
// changed, so a copy of it stays as it was.
type dendrite struct {
	literals []literal
	// weights is what it adds to each class's score in a vote, and class its answer in a rule list.
	weights []float32
	class   int
}

// without returns the literals but for number i, or all of them if there is no such literal.
func without(literals []literal, i int) []literal {
	if i >= len(literals) {
		return literals
	}
	return slices.Concat(literals[:i], literals[i+1:])
}

// with returns the literals and one more, less those that another implies.
func (j *job) with(literals []literal, l literal) []literal {
	out := make([]literal, 0, len(literals)+1)
	for _, old := range literals {
		if j.implies(old, l) {
			return literals
		}
		if !j.implies(l, old) {
			out = append(out, old)
		}
	}
	return append(out, l)
}

func (j *job) implies(a, b literal) bool {
	switch {
	case a.feature != b.feature:
		return false
	case a.bin == b.bin:
		return a.not == b.not
	case j.features[a.feature].categorical():
		return !a.not && b.not
	}
	return a.not == b.not && a.not == (a.bin < b.bin)
}

func countLiterals(dendrites []dendrite) (n int) {
	for _, d := range dendrites {
		n += len(d.literals)
	}
	return n
}
