package circuit

import (
	"errors"
	"fmt"
	"math"

	"github.com/dendra/dendra/tensor/table"
)

// The limits of a valid circuit.
const (
	// MaxParts limits each of the classes, inputs, codes, sums, comparators and dendrites.
	MaxParts = 1 << 20
	// MaxCrossings limits the comparators times the dendrites.
	MaxCrossings = 1 << 30
	// MaxFactors limits the degree of a term.
	MaxFactors = 32
	// MaxShift limits a binary scale either way. It spans all of float32.
	MaxShift = 200
	// MaxCode limits a code's Low, High and Zero either way, so that float64 holds them exactly.
	MaxCode = 1 << 52
	// MaxSum limits a comparator's Level, and the magnitudes of a sum's terms added together.
	MaxSum = 1 << 62
	// MaxScore limits the magnitudes of a class's bias and weights added together.
	MaxScore = 1<<30 - 1
)

// Validate returns an error unless every other use of the circuit is safe. It takes time in
// proportion to the circuit's size, whatever the circuit holds.
func (c *Circuit) Validate() error {
	if c == nil {
		return errors.New("there is no circuit")
	}
	if n := max(len(c.Classes), len(c.Inputs), len(c.Codes), len(c.Sums), len(c.Comparators), len(c.Dendrites)); n > MaxParts {
		return fmt.Errorf("the circuit has %d parts of one kind; the limit is %d", n, MaxParts)
	}
	if int64(len(c.Comparators))*int64(len(c.Dendrites)) > MaxCrossings {
		return fmt.Errorf("the circuit has %d comparators and %d dendrites; the limit on their product is %d", len(c.Comparators), len(c.Dendrites), MaxCrossings)
	}
	for _, check := range []func() error{c.checkNames, c.checkSums, c.checkComparators, c.checkDecision, c.checkCalibration} {
		if err := check(); err != nil {
			return fmt.Errorf("invalid circuit: %w", err)
		}
	}
	return nil
}

func within(i, n int) bool { return 0 <= i && i < n }

func bounded(v, limit int64) bool { return -limit <= v && v <= limit }

func finite(x float32) bool { return x-x == 0 }

func (c *Circuit) checkNames() error {
	if len(c.Classes) == 0 {
		return errors.New("it has no classes")
	}
	if name, ok := table.Repeated(c.Classes); ok {
		return fmt.Errorf("class %q is listed twice", name)
	}
	for _, in := range c.Inputs {
		if name, ok := table.Repeated(in.Categories); ok {
			return fmt.Errorf("input %q lists category %q twice", in.Name, name)
		}
		if len(in.Categories) > MaxParts {
			return fmt.Errorf("input %q has %d categories; the limit is %d", in.Name, len(in.Categories), MaxParts)
		}
		if !finite(in.Fill) {
			return fmt.Errorf("input %q fills missing values with %v", in.Name, in.Fill)
		}
	}
	return nil
}

func (c *Circuit) checkSums() error {
	for i, code := range c.Codes {
		switch {
		case !within(code.Input, len(c.Inputs)):
			return fmt.Errorf("code %d reads input %d of %d", i, code.Input, len(c.Inputs))
		case c.Inputs[code.Input].Categorical():
			if !within(code.Category, len(c.Inputs[code.Input].Categories)) {
				return fmt.Errorf("code %d names category %d, which its input lacks", i, code.Category)
			}
		case !bounded(int64(code.Shift), MaxShift):
			return fmt.Errorf("code %d shifts by %d; the limit is %d", i, code.Shift, MaxShift)
		case code.Low > code.High || !bounded(code.Low, MaxCode) || !bounded(code.High, MaxCode) || !bounded(code.Zero, MaxCode):
			return fmt.Errorf("code %d has the impossible range %d to %d about %d", i, code.Low, code.High, code.Zero)
		}
	}
	for i, s := range c.Sums {
		for _, t := range s.Terms {
			if len(t.Factors) > MaxFactors {
				return fmt.Errorf("sum %d has a term of degree %d; the limit is %d", i, len(t.Factors), MaxFactors)
			}
			for _, f := range t.Factors {
				if !within(f, len(c.Codes)) {
					return fmt.Errorf("sum %d reads code %d of %d", i, f, len(c.Codes))
				}
			}
		}
		if c.sumMagnitude(i) >= MaxSum {
			return fmt.Errorf("sum %d could overflow 64 bits", i)
		}
	}
	return nil
}

func (c *Circuit) checkComparators() error {
	for i, k := range c.Comparators {
		var ok bool
		switch k.Test {
		case AtLeast:
			ok = within(k.Source, len(c.Inputs)) && !c.Inputs[k.Source].Categorical() && finite(k.Threshold)
		case Is:
			ok = within(k.Source, len(c.Inputs)) && k.Level >= 0 && k.Level < int64(len(c.Inputs[k.Source].Categories))
		case SumAtLeast:
			ok = within(k.Source, len(c.Sums)) && bounded(k.Level, MaxSum)
		default:
			return fmt.Errorf("comparator %d has the unknown test %q", i, k.Test)
		}
		if !ok {
			return fmt.Errorf("comparator %d (%s) does not fit its source, %d", i, k.Test, k.Source)
		}
	}
	return nil
}

func (c *Circuit) checkDecision() error {
	classes := len(c.Classes)
	switch {
	case c.Decision != RuleList && c.Decision != Vote:
		return fmt.Errorf("the decision %q is unknown", c.Decision)
	case !within(c.Default, classes):
		return fmt.Errorf("the default is class %d of %d", c.Default, classes)
	case c.Decision == Vote && len(c.Bias) != classes:
		return fmt.Errorf("the vote has %d biases for %d classes", len(c.Bias), classes)
	case !(c.Scale >= 0) || math.IsInf(c.Scale, 0):
		return fmt.Errorf("the scale of its scores is %v", c.Scale)
	}
	for i, d := range c.Dendrites {
		for _, l := range d.Literals {
			if !within(l.Comparator, len(c.Comparators)) {
				return fmt.Errorf("dendrite %d reads comparator %d of %d", i, l.Comparator, len(c.Comparators))
			}
		}
		if !within(d.Class, classes) {
			return fmt.Errorf("dendrite %d answers class %d of %d", i, d.Class, classes)
		}
		if c.Decision == Vote && len(d.Weights) != classes {
			return fmt.Errorf("dendrite %d has %d weights for %d classes", i, len(d.Weights), classes)
		}
	}
	if c.Decision == Vote {
		for class, name := range c.Classes {
			if r := c.ScoreRange(class); r.High-r.Low > MaxScore || r.Magnitude() > MaxScore {
				return fmt.Errorf("the score of class %q could pass %d", name, MaxScore)
			}
		}
	}
	return nil
}
