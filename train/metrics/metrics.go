// Package metrics scores predicted classes against true ones.
//
// It may import tensor, and not train, so that a trainer can use it.
package metrics

import (
	"fmt"
	"slices"
	"strings"
)

// Confusion counts rows by true and predicted class. Every score of one without rows is 0.
type Confusion struct {
	Classes []string `json:"classes"`
	// Counts[t][p] is the number of rows of class t that were predicted as p.
	Counts [][]int `json:"counts"`
	// Unknown[p] is the number of rows that were predicted as p and whose class is none of Classes.
	// They are wrong, and count as one more class. It is nil while there are none.
	Unknown []int `json:"unknown,omitempty"`
}

// New counts rows whose classes are given as indices into classes. A truth of -1 is a class that
// the model lacks. Both lists may be nil, for an empty matrix to [Confusion.Add] to.
func New(classes []string, truth, predicted []int32) *Confusion {
	n := len(classes)
	c, cells := &Confusion{Classes: classes, Counts: make([][]int, n)}, make([]int, n*n)
	for k := range c.Counts {
		c.Counts[k] = cells[k*n : (k+1)*n : (k+1)*n]
	}
	c.Add(truth, predicted)
	return c
}

// Add counts more rows.
func (c *Confusion) Add(truth, predicted []int32) {
	for i, t := range truth {
		if t >= 0 {
			c.Counts[t][predicted[i]]++
			continue
		}
		if c.Unknown == nil {
			c.Unknown = make([]int, len(c.Classes))
		}
		c.Unknown[predicted[i]]++
	}
}

// Class holds the scores of one class. A share of no rows is 0.
type Class struct {
	Name string `json:"class"`
	// Rows is how many rows have the class, Predicted how many were given it, and Right how many both.
	Rows      int     `json:"rows"`
	Predicted int     `json:"predicted"`
	Right     int     `json:"right"`
	Recall    float64 `json:"recall"`
	Precision float64 `json:"precision"`
	F1        float64 `json:"f1"`
}

// UnknownClass is the name that [Confusion.PerClass] gives to the classes that the model lacks.
const UnknownClass = "(not in the model)"

// PerClass scores each class in order, and then the unknown rows if there are any.
func (c *Confusion) PerClass() []Class {
	rows, names := c.Counts, c.Classes
	if c.Unknown != nil {
		rows, names = append(slices.Clip(rows), c.Unknown), append(slices.Clip(names), UnknownClass)
	}
	classes := make([]Class, len(rows))
	for t, row := range rows {
		for p, count := range row {
			classes[t].Rows += count
			classes[p].Predicted += count
			if p == t {
				classes[t].Right = count
			}
		}
	}
	for k := range classes {
		s := &classes[k]
		s.Name, s.Recall, s.Precision, s.F1 = names[k], share(s.Right, s.Rows), share(s.Right, s.Predicted), share(2*s.Right, s.Rows+s.Predicted)
	}
	return classes
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Scores sums up a confusion matrix in fractions, as scikit-learn defines them.
type Scores struct {
	Accuracy float64 `json:"accuracy"`
	// Balanced is the mean recall of the classes that have rows.
	Balanced float64 `json:"balanced_accuracy"`
	// F1 is the mean F1 of the classes that have rows or were predicted: the macro average.
	F1 float64 `json:"f1"`
	// Majority is the share of the commonest class: the accuracy of always naming that.
	Majority float64 `json:"majority_rate"`
}

// Scores sums up the matrix.
func (c *Confusion) Scores() (s Scores) {
	var rows, right, most, present, involved int
	for _, class := range c.PerClass() {
		rows, right, most = rows+class.Rows, right+class.Right, max(most, class.Rows)
		present, involved = present+min(class.Rows, 1), involved+min(class.Rows+class.Predicted, 1)
		s.Balanced += class.Recall
		s.F1 += class.F1
	}
	return Scores{share(right, rows), s.Balanced / float64(max(present, 1)), s.F1 / float64(max(involved, 1)), share(most, rows)}
}

// ClassError is the mean distance between the true and the predicted class, in steps along an
// order of class indices. It leaves out the rows of classes that the order lacks.
func (c *Confusion) ClassError(order []int) float64 {
	var steps, rows int
	for i, t := range order {
		for j, p := range order {
			steps, rows = steps+c.Counts[t][p]*max(i-j, j-i), rows+c.Counts[t][p]
		}
	}
	return share(steps, rows)
}

// Score names one of [Scores] by which fits can be ranked. Higher is better.
type Score string

// The scores that --score takes.
const (
	Accuracy Score = "accuracy"
	Balanced Score = "balanced"
	F1       Score = "f1"
)

// ScoreNames lists them.
func ScoreNames() []string { return []string{string(Accuracy), string(Balanced), string(F1)} }

// ParseScore returns the score of that name.
func ParseScore(name string) (Score, error) {
	if !slices.Contains(ScoreNames(), name) {
		return "", fmt.Errorf("there is no score %q; choose from %s", name, strings.Join(ScoreNames(), ", "))
	}
	return Score(name), nil
}

// Of picks the score. The empty Score is accuracy.
func (name Score) Of(s Scores) float64 {
	switch name {
	case Balanced:
		return s.Balanced
	case F1:
		return s.F1
	}
	return s.Accuracy
}

// Title is the score's name in prose.
func (name Score) Title() string {
	switch name {
	case Balanced:
		return "balanced accuracy"
	case F1:
		return "macro F1"
	}
	return "accuracy"
}
