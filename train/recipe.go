package train

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Auto, as the value of a setting that allows it, leaves the choice to the method.
// All keeps every feature.
const (
	Auto = -1
	All  = -2
)

// Paper is the preset that follows the source papers.
const Paper = "paper"

// Recipe holds every setting that decides what a fit learns. Get one from [NewRecipe]: a zero in a
// field is a value, never a request for the default.
//
// The tags declare each setting, once. Flags, sweep axes, validation, the model file and the
// reference page all come from them; [Setting] says what they mean.
type Recipe struct {
	Model     string `setting:"model" default:"ldnm" choices:"ldnm,mtn" help:"logic dendritic or multithreshold neuron"`
	Preset    string `setting:"preset" default:"none" choices:"none,paper" help:"paper takes the source paper's method and settings; other settings override it"`
	Optimizer string `setting:"optimizer" default:"auto" help:"training method; auto is the model's first that takes all the given settings"`
	Seed      int    `setting:"seed" default:"1" range:"0..9007199254740991" help:"seed of all random numbers"`

	Features  int     `setting:"features" default:"auto" paper:"16" words:"auto,all" range:"1..1000000" help:"most features to use; grow keeps those that it would miss most (auto: all), and the others rank by mutual information (auto: 16, or 64 for adam)"`
	Dendrites int     `setting:"dendrites" default:"auto" words:"auto" range:"1..100000" help:"number of dendrites, or for grow the most (auto: twice the features; adam and grow choose by the data)"`
	Positive  string  `setting:"positive" default:"" help:"the class that the dendrites detect; by default a swarm or gradient takes the rarest"`
	Epochs    int     `setting:"epochs" default:"auto" words:"auto" range:"1..1000000000" help:"passes over the training rows"`
	Rate      float64 `setting:"rate" default:"auto" words:"auto" range:"1e-9..1e6" help:"learning rate"`

	SwarmSettings
	DefaultSettings
	GradientSettings
	MTNSettings
}

// Values holds settings by name, spelt as on the command line.
type Values map[string]string

// NewRecipe returns the defaults, overridden by the preset that values names and then by the
// values themselves. It refuses a setting that is unknown, out of range, or of no use to the method.
func NewRecipe(values Values) (Recipe, error) {
	var r Recipe
	for _, s := range Settings() {
		text := s.Default
		if values["preset"] == Paper && s.Paper != "" {
			text = s.Paper
		}
		if err := s.set(&r, text); err != nil {
			return r, err
		}
	}
	given := slices.Sorted(maps.Keys(values))
	for _, name := range given {
		s, err := Lookup(name)
		if err == nil {
			err = s.set(&r, values[name])
		}
		if err != nil {
			return r, err
		}
	}
	m, err := r.method(given)
	if err != nil {
		return r, err
	}
	r.Model, r.Optimizer = m.model, m.optimizer
	return r, r.Validate()
}

// Validate returns an error if a setting is out of range or the method does not exist.
func (r Recipe) Validate() error {
	for _, s := range Settings() {
		if err := s.set(&r, s.Text(r)); err != nil {
			return err
		}
	}
	m, err := r.method(nil)
	if err == nil && m.check != nil {
		err = m.check(r)
	}
	return err
}

// Values returns the settings that the recipe's method uses. NewRecipe makes the same recipe of them.
func (r Recipe) Values() Values {
	values := Values{}
	for _, s := range r.used() {
		values[s.Name] = s.Text(r)
	}
	return values
}

func (r Recipe) used() []Setting {
	m, err := r.method(nil)
	return slices.DeleteFunc(Settings(), func(s Setting) bool { return err == nil && !m.takes(s.Name) })
}

// MarshalJSON writes the settings that the recipe's method uses, in the order of their declaration.
func (r Recipe) MarshalJSON() ([]byte, error) {
	var members []string
	for _, s := range r.used() {
		value, err := json.Marshal(s.value(r))
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Sprintf("%q:%s", s.Name, value))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// UnmarshalJSON reads what MarshalJSON writes, such as the recipe in a model.
func (r *Recipe) UnmarshalJSON(data []byte) error {
	var members map[string]json.RawMessage
	err := json.Unmarshal(data, &members)
	if err != nil {
		return err
	}
	values := Values{}
	for name, raw := range members {
		text := string(raw)
		if raw[0] == '"' {
			if err := json.Unmarshal(raw, &text); err != nil {
				return err
			}
		}
		values[name] = text
	}
	*r, err = NewRecipe(values)
	return err
}
