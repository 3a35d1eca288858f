package models

import "github.com/dendra/dendra/models/mtn"

func init() { kinds[mtn.Kind] = func() Neuron { return new(mtn.Model) } }
