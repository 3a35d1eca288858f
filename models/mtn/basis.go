package mtn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
)

// Basis turns raw inputs into the terms that a neuron weighs: first the features, then their products.
type Basis struct {
	Inputs   []table.Field `json:"inputs"`
	Features []Feature     `json:"features"`
	// Products lists the terms of degree 2 and more. Each is an earlier term times a feature.
	Products [][2]int `json:"products,omitempty"`
}

// Feature turns a raw input into a number. A numeric input x gives (x − Centre) × Unit, after x is
// clamped between Low and High. A categorical one gives 1 on Category and 0 elsewhere.
type Feature struct {
	Input    int     `json:"input"`
	Category int     `json:"category,omitempty"`
	Low      float32 `json:"low,omitempty"`
	High     float32 `json:"high,omitempty"`
	Centre   float32 `json:"centre,omitempty"`
	Unit     float32 `json:"unit,omitempty"`
}

// Terms is the number of weights in a neuron.
func (b *Basis) Terms() int { return len(b.Features) + len(b.Products) }

// Factors lists the features that each term is the product of.
func (b *Basis) Factors() [][]int {
	factors := make([][]int, 0, b.Terms())
	for f := range b.Features {
		factors = append(factors, []int{f})
	}
	for _, p := range b.Products {
		factors = append(factors, append(append([]int(nil), factors[p[0]]...), p[1]))
	}
	return factors
}

// Expand fills out, which is terms × rows and padded, from those rows of columns that match Inputs.
// Nil rows stand for the first ones.
func (b *Basis) Expand(set kernels.Set, out tensor.Matrix, columns [][]float32, rows []int32) {
	for i, f := range b.Features {
		field, column, values := &b.Inputs[f.Input], columns[f.Input], out.Row(i)
		if rows == nil {
			copy(values, column)
		}
		for r, row := range rows {
			values[r] = column[row]
		}
		if len(field.Categories) == 0 {
			set.Standardise(out.Padded(i), field.Fill, f.Low, f.High, f.Centre, f.Unit)
		} else {
			mark(values, float32(f.Category))
		}
	}
	for i, p := range b.Products {
		vek32.Mul_Into(out.Row(len(b.Features)+i), out.Row(p[0]), out.Row(p[1]))
	}
}

// mark replaces each value by 1 if it is the category, and else by 0.
func mark(values []float32, category float32) {
	const one = 0x3f800000
	for r, x := range values {
		var bits uint32 // an integer, so that the choice is not a branch
		if x == category {
			bits = one
		}
		values[r] = math.Float32frombits(bits)
	}
}

func (f Feature) clamp(field *table.Field, x float32) float32 {
	if x != x {
		x = field.Fill
	}
	return min(max(x, f.Low), f.High)
}

func (b *Basis) validate() error {
	if len(b.Features) == 0 || b.Terms() > circuit.MaxParts {
		return errors.New("the neuron has no feature, or too many terms")
	}
	for i, f := range b.Features {
		if f.Input < 0 || f.Input >= len(b.Inputs) || f.Category < 0 || f.Category >= max(1, len(b.Inputs[f.Input].Categories)) || !(f.Low <= f.High) {
			return fmt.Errorf("feature %d has no such input, category or range", i+1)
		}
	}
	for i, p := range b.Products {
		if min(p[0], p[1]) < 0 || p[0] >= len(b.Features)+i || p[1] >= len(b.Features) {
			return fmt.Errorf("product %d is not an earlier term times a feature", i+1)
		}
	}
	return nil
}

// Compact drops the inputs that no feature reads, and returns the former positions of the others.
func (b *Basis) Compact() (kept []int) {
	inputs, position := b.Inputs, map[int]int{}
	b.Inputs, b.Features = nil, slices.Clone(b.Features)
	for i, f := range b.Features {
		if _, ok := position[f.Input]; !ok {
			position[f.Input] = len(kept)
			kept, b.Inputs = append(kept, f.Input), append(b.Inputs, inputs[f.Input])
		}
		b.Features[i].Input = position[f.Input]
	}
	return kept
}
