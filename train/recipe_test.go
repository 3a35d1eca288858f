package train

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestEverySettingIsDeclaredWholeAndUsed(t *testing.T) {
	for _, s := range Settings() {
		numeric := s.Kind == reflect.Int || s.Kind == reflect.Float64
		if s.Help == "" || numeric && s.Low >= s.High || s.Check(s.Default) != nil || s.Optimizers() == nil {
			t.Errorf("%s lacks help, a range, a valid default or a method: %+v", s.Name, s)
		}
	}
	for _, m := range methods {
		for _, name := range m.settings {
			if _, err := Lookup(name); err != nil {
				t.Errorf("%s: %v", m.optimizer, err)
			}
		}
	}
}

func TestSettingsOverrideThePresetAndChooseTheMethod(t *testing.T) {
	r, err := NewRecipe(Values{"preset": Paper, "phi": "0", "features": "all"})
	if err != nil || r.Optimizer != "cso" || r.Phi != 0 || r.Features != All || r.Swarm != 200 || r.Evals != 20000 || r.Bins != 0 {
		t.Errorf("%+v: %v", r, err)
	}
	if r, err := NewRecipe(Values{"evals": "1e3"}); err != nil || r.Optimizer != "cso" || r.Evals != 1000 {
		t.Errorf("--evals alone gives %+v: %v", r, err)
	}
}

func TestRecipesSurviveJSON(t *testing.T) {
	for _, m := range methods {
		want, err := NewRecipe(Values{"optimizer": m.optimizer, "seed": "9007199254740991"})
		if err != nil {
			t.Fatal(err)
		}
		var got Recipe
		text, _ := json.Marshal(want)
		if err := json.Unmarshal(text, &got); err != nil || got != want {
			t.Errorf("%s came back as %+v: %v", text, got, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for want, values := range map[string]Values{
		"did you mean dendrites?":             {"dendrits": "4"},
		`--swarm is "1", but must be a whole`: {"swarm": "1"},
		`--swarm is "2.5"`:                    {"swarm": "2.5"},
		`--phi is "NaN"`:                      {"phi": "NaN"},
		"must be ldnm or mtn":                 {"model": "tree"},
		"--phi has no effect":                 {"optimizer": "bp", "phi": "0.2"},
		"has no --optimizer cso":              {"model": "mtn", "optimizer": "cso"},
		"--bins is 1":                         {"optimizer": "cso", "bins": "1"},
	} {
		if _, err := NewRecipe(values); !errors.As(err, new(*SettingError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %q", values, err, want)
		}
	}
}
