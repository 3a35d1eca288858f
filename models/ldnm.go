package models

import "github.com/dendra/dendra/models/ldnm"

func init() { kinds[ldnm.Kind] = func() Neuron { return new(ldnm.Model) } }
