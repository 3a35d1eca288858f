// Package circuit holds the one form that every trained model is lowered to: comparators, AND
// gates and a decision. It simplifies, costs, quantises and evaluates that form.
//
// It may import tensor and kernels.
package circuit

import "github.com/dendra/dendra/tensor/table"

// Circuit maps a row of raw inputs to a class.
type Circuit struct {
	Classes     []string     `json:"classes"`
	Inputs      []Input      `json:"inputs"`
	Codes       []Code       `json:"codes,omitempty"`
	Sums        []Sum        `json:"sums,omitempty"`
	Comparators []Comparator `json:"comparators"`
	Dendrites   []Dendrite   `json:"dendrites"`
	Decision    Decision     `json:"decision"`
	// Default is the class of a row on which no dendrite of a RuleList fires.
	Default int `json:"default"`
	// Bias is each class's score in a Vote before any dendrite fires.
	Bias []int32 `json:"bias,omitempty"`
	// Scale turns a Vote's scores into probabilities, softmax(Scale × scores). It is 0 where the
	// scores have no such meaning.
	Scale float64 `json:"scale,omitempty"`
	// Calibration is what [Circuit.Calibrate] learnt from the training rows, or nil.
	Calibration *Calibration `json:"calibration,omitempty"`
}

// Decision is the way in which dendrites choose a class.
type Decision string

const (
	// RuleList takes the Class of the first dendrite that fires. With two classes it is an OR of ANDs.
	RuleList Decision = "rules"
	// Vote adds the Weights of the dendrites that fire and takes the largest score. A tie goes to
	// the earlier class.
	Vote Decision = "vote"
)

// Input is a raw column that the circuit reads.
type Input struct {
	table.Field
}

// Code turns an input into an integer for use in a Sum.
//
// For a number x it is min(max(⌊x × 2^Shift⌋, Low), High) − Zero, which is exact in any language.
// For a categorical input it is 1 on Category and 0 elsewhere.
type Code struct {
	Input    int   `json:"input"`
	Category int   `json:"category,omitempty"`
	Shift    int   `json:"shift,omitempty"`
	Low      int64 `json:"low,omitempty"`
	High     int64 `json:"high,omitempty"`
	Zero     int64 `json:"zero,omitempty"`
}

// Sum is an integer polynomial in the codes. No partial sum of a valid circuit overflows 64 bits.
type Sum struct {
	Terms []Term `json:"terms"`
}

// Term is Weight times the product of the codes that Factors lists.
type Term struct {
	Weight  int64 `json:"weight"`
	Factors []int `json:"factors"`
}

// Test is the kind of a comparator.
type Test string

const (
	// AtLeast holds when numeric input Source, as a float32, is ≥ Threshold.
	AtLeast Test = "at-least"
	// Is holds when categorical input Source has the category whose index is Level.
	Is Test = "is"
	// SumAtLeast holds when sum Source is ≥ Level.
	SumAtLeast Test = "sum-at-least"
)

// Comparator gives one bit for each row.
type Comparator struct {
	Test      Test    `json:"test"`
	Source    int     `json:"source"`
	Threshold float32 `json:"threshold,omitempty"`
	Level     int64   `json:"level,omitempty"`
}

// Literal is one use of a comparator's bit, or of its inverse.
type Literal struct {
	Comparator int  `json:"comparator"`
	Not        bool `json:"not,omitempty"`
}

// Dendrite fires when all its literals hold. One without literals always fires.
type Dendrite struct {
	Literals []Literal `json:"literals"`
	// Class is its answer in a RuleList.
	Class int `json:"class,omitempty"`
	// Weights is what it adds to each class's score in a Vote.
	Weights []int32 `json:"weights,omitempty"`
}

// Fields lists the columns that the circuit reads, in the order in which an [Evaluator] takes them.
func (c *Circuit) Fields() []table.Field {
	fields := make([]table.Field, len(c.Inputs))
	for i, in := range c.Inputs {
		fields[i] = in.Field
	}
	return fields
}

// Categorical reports whether the input holds categories and not numbers.
func (in Input) Categorical() bool { return len(in.Categories) > 0 }

// Cost is the size of a circuit.
type Cost struct {
	Inputs int `json:"inputs"`
	// Comparators counts the distinct comparators in use, and Literals their uses.
	Comparators int `json:"comparators"`
	Literals    int `json:"literals"`
	Dendrites   int `json:"dendrites"`
	Sums        int `json:"sums,omitempty"`
	// Terms counts the terms of all sums.
	Terms int `json:"terms,omitempty"`
}

// Cost measures the circuit.
func (c *Circuit) Cost() Cost {
	cost := Cost{Inputs: len(c.Inputs), Dendrites: len(c.Dendrites), Sums: len(c.Sums)}
	distinct := make(map[Comparator]bool, len(c.Comparators))
	for _, d := range c.Dendrites {
		cost.Literals += len(d.Literals)
		for _, l := range d.Literals {
			distinct[c.Comparators[l.Comparator]] = true
		}
	}
	cost.Comparators = len(distinct)
	for _, s := range c.Sums {
		cost.Terms += len(s.Terms)
	}
	return cost
}
