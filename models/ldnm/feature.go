package ldnm

import (
	"math"

	"github.com/dendra/dendra/tensor/table"
)

// Feature turns a raw input into a number in [0, 1].
//
// A number is scaled from the training range, Low to High, and clamped. A categorical input gives 1
// on Category and 0 elsewhere. Where Low equals High the feature is always 0.
type Feature struct {
	Input    int     `json:"input"`
	Category int     `json:"category,omitempty"`
	Low      float32 `json:"low"`
	High     float32 `json:"high"`
}

// Scale replaces raw values of the feature's input, which field describes, by the feature.
func (f Feature) Scale(field table.Field, values []float32) {
	if f.Low == f.High {
		clear(values)
		return
	}
	low, perUnit := float64(f.Low), 1/(float64(f.High)-float64(f.Low))
	for i, x := range values {
		if x != x && field.Categories == nil {
			x = field.Fill
		}
		switch {
		case field.Categories != nil && x != float32(f.Category), field.Categories == nil && x <= f.Low:
			values[i] = 0
		case field.Categories != nil, x >= f.High:
			values[i] = 1
		default:
			values[i] = float32((float64(x) - low) * perUnit)
		}
	}
}

// threshold returns the least raw value whose feature is at least theta, for theta in (0, 1].
func (f Feature) threshold(theta float64) float32 {
	exact := float64(f.Low) + float64(theta*(float64(f.High)-float64(f.Low)))
	t := float32(exact)
	if float64(t) < exact || t <= f.Low {
		t = math.Nextafter32(t, f.High)
	}
	return min(t, f.High)
}
