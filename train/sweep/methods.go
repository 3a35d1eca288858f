package sweep

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dendra/dendra/train"
)

// choosers are the settings that decide which other settings a trial has.
var choosers = []string{"model", "optimizer", "preset"}

// probes is how many trials are tried before settings count as impossible.
const probes = 64

// resolveMethods fills in Methods, and refuses a setting that no trial would use.
func (p *Plan) resolveMethods() error {
	choices := []train.Values{{}}
	for _, a := range p.Axes {
		if slices.Contains(choosers, a.Name) {
			var more []train.Values
			for _, choice := range choices {
				for _, value := range a.Values {
					more = append(more, overlay(choice, train.Values{a.Name: value}))
				}
			}
			choices = more
		}
	}
	var used []string
	for _, choice := range choices {
		method, err := p.resolve(choice)
		if err != nil {
			return err
		}
		if p.Methods = append(p.Methods, method); !slices.Contains(used, method["optimizer"]) {
			used = append(used, method["optimizer"])
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(p.Set)), p.Columns()) {
		if !slices.ContainsFunc(p.Methods, func(m train.Values) bool { return has(m, name) }) {
			s, _ := train.Lookup(name)
			return mistakef("%s has no effect on --optimizer %s; it is for --optimizer %s", name, strings.Join(used, " or "), strings.Join(s.Optimizers(), " or "))
		}
	}
	return nil
}

// resolve returns the settings of the method that a choice leads to. It leaves out what was asked
// for the sake of other methods. A few points are tried, since one may be a combination that is refused.
func (p *Plan) resolve(choice train.Values) (method train.Values, first error) {
	optimizers := optimizersOf(overlay(p.Set, choice))
	for trial := range probes {
		values := overlay(p.Set, p.varied(Random, trial, p.Rungs()-1), choice)
		maps.DeleteFunc(values, func(name, _ string) bool {
			s, _ := train.Lookup(name)
			return !slices.ContainsFunc(s.Optimizers(), func(o string) bool { return slices.Contains(optimizers, o) }) && !slices.Contains(choosers, name)
		})
		r, err := train.NewRecipe(values)
		if first = cmp.Or(first, err); err != nil {
			continue
		}
		method = r.Values()
		for _, name := range p.Columns() {
			if has(method, name) && !slices.Contains(choosers, name) {
				method[name] = ""
			}
		}
		return method, nil
	}
	return nil, first
}

// checkTexts refuses a value of a free-text axis that no recipe accepts, since only recipes can read those.
func (p *Plan) checkTexts() error {
	for _, a := range p.Axes {
		if s, _ := train.Lookup(a.Name); s.Kind != reflect.String || s.Choices != nil {
			continue
		}
		for _, value := range a.Values {
			var refusal error
			for trial := range probes {
				if values := p.Trial(trial, p.Rungs()-1); has(values, a.Name) {
					values[a.Name] = value
					if _, refusal = train.NewRecipe(values); refusal == nil {
						break
					}
				}
			}
			if refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

func has(values train.Values, name string) bool {
	_, ok := values[name]
	return ok
}

// optimizersOf lists the optimizer that the values name, or else all those of their model.
func optimizersOf(values train.Values) (names []string) {
	if name := cmp.Or(values["optimizer"], "auto"); name != "auto" {
		return []string{name}
	}
	model, _ := train.Lookup("model")
	for _, name := range model.Optimizers() {
		if _, err := train.NewRecipe(train.Values{"model": cmp.Or(values["model"], model.Default), "optimizer": name}); err == nil {
			names = append(names, name)
		}
	}
	return names
}
