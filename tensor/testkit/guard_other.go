//go:build !linux && !darwin

package testkit

import (
	"slices"

	"github.com/dendra/dendra/tensor"
)

// Guarded returns a plain copy of data: this system gets no guard page.
func Guarded[T tensor.Element](_ interface{ Cleanup(func()) }, data []T) []T {
	return slices.Clip(slices.Clone(data))
}
