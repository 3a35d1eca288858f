package train

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// A method is one way to train one model.
type method struct {
	model, optimizer string
	// rank orders a model's methods for --optimizer auto, lowest first. The paper preset looks only
	// at those that its paper has.
	rank  int
	paper bool
	// settings names those that it uses, besides model, preset, optimizer and seed.
	settings []string
	// check, if set, refuses combinations of settings.
	check func(Recipe) error
	// fit sets f.Model's Circuit and Neuron. When ctx is cancelled it sets the best so far, or
	// returns the context's error if it has none.
	fit func(ctx context.Context, f *fitting) error
	// fitTogether, if set, is given runs of up to together neighbouring jobs, to put them in the lanes
	// of one worker. It sets f.err where a fit fails. Each result must equal that of fit.
	fitTogether func(ctx context.Context, fs []*fitting)
	together    int
}

// methods holds every method. Each adds itself from its own file.
var methods []method

var rankedMethods = sync.OnceValue(func() []method {
	return slices.SortedStableFunc(slices.Values(methods), func(a, b method) int {
		return cmp.Or(cmp.Compare(a.model, b.model), cmp.Compare(a.rank, b.rank))
	})
})

func (m method) takes(setting string) bool {
	return slices.Contains([]string{"model", "preset", "optimizer", "seed"}, setting) || slices.Contains(m.settings, setting)
}

// Optimizers lists the optimizers that use the setting.
func (s Setting) Optimizers() (names []string) {
	for _, m := range rankedMethods() {
		if m.takes(s.Name) {
			names = append(names, m.optimizer)
		}
	}
	return names
}

// method returns the first method that the recipe allows and that takes all the given settings.
// An optimizer that is named implies its model, unless that is given too.
func (r Recipe) method(given []string) (method, error) {
	var allowed []method
	var own []string
	for _, m := range rankedMethods() {
		sameModel := m.model == r.Model
		if sameModel {
			own = append(own, m.optimizer)
		}
		if r.Optimizer == m.optimizer && (sameModel || given != nil && !slices.Contains(given, "model")) ||
			r.Optimizer == "auto" && sameModel && (m.paper || r.Preset != Paper) {
			allowed = append(allowed, m)
		}
	}
	if allowed == nil {
		return method{}, settingErrorf("--model %s has no --optimizer %s; choose %s", r.Model, r.Optimizer, orList(own))
	}
	for _, name := range given {
		first := allowed[0]
		if allowed = slices.DeleteFunc(allowed, func(m method) bool { return !m.takes(name) }); len(allowed) == 0 {
			s, _ := Lookup(name)
			return method{}, settingErrorf("--%s has no effect on --model %s --optimizer %s; it is for --optimizer %s", name, first.model, first.optimizer, orList(s.Optimizers()))
		}
	}
	return allowed[0], nil
}
