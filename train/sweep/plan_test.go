package sweep

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/train"
)

func TestParseAxis(t *testing.T) {
	for text, want := range map[string]string{
		"dendrites=4..64":                 "dendrites=4..64",
		"dendrites=4..16:step=4":          "dendrites=4,8,12,16",
		"dendrites=1..4:log:points=9":     "dendrites=1,2,3,4",
		"dendrites=7..7":                  "dendrites=7",
		"evals=1e3, 2e6":                  "evals=1000,2000000",
		"features=8,all,auto":             "features=8,all,auto",
		"phi=0..0.3:step=0.1":             "phi=0,0.1,0.2,0.3",
		"phi=0.10,.2":                     "phi=0.1,0.2",
		"phi=1..1.0000002:points=3":       "phi=1,1.0000001,1.0000002",
		"rate=1e-4..1:log":                "rate=0.0001..1:log",
		"rate=0.001..0.1:log:points=3":    "rate=0.001,0.01,0.1",
		`order=auto,"L,B,R"`:              `order=auto,"L,B,R"`,
		"positive=1..5,01":                "positive=1..5,01",
		"dendrites=4..8:log:step=2":       "!:log:points=N",
		"dendrites=4..8:step=0.5":         "!cannot follow",
		"dendrites=4.5..8":                "!a whole number",
		"dendrites=auto..8":               "!two numbers",
		"dendrites=4,4.0":                 "!twice",
		"dendrites=4-8":                   "!LO..HI",
		"dendrite=4":                      "!did you mean dendrites?",
		"optimizer=csoo":                  "!did you mean cso?",
		"model=ldnm..mtn":                 "!has no range",
		"phi=":                            "!no values",
		"phi=0...3":                       "!two numbers",
		"phi=0..NaN":                      "!a number from 0 to 10",
		"phi=-1..1":                       "!a number from 0 to 10",
		"phi=0.3..0":                      "!did you mean 0..0.3?",
		"phi=0..1:log":                    "!try 0.001..1:log",
		"phi=0..1:step=1e-300":            "!a list may have",
		"seed=0..9007199254740991:step=1": "!a list may have",
	} {
		name, values, _ := strings.Cut(text, "=")
		a, err := ParseAxis(name, values)
		if part, refused := strings.CutPrefix(want, "!"); refused {
			requireMistake(t, text, err, part)
		} else if err != nil || a.String() != want {
			t.Errorf("%s gives %v, %v; want %s", text, a, err, want)
		}
	}
}

func requireMistake(t *testing.T, what any, err error, part string) {
	t.Helper()
	if !errors.As(err, new(*train.SettingError)) || !strings.Contains(err.Error(), part) {
		t.Errorf("%v gives %v; want a mistake with %q", what, err, part)
	}
}

// TestEverySettingIsAnAxis also holds for settings that are added later.
func TestEverySettingIsAnAxis(t *testing.T) {
	for _, s := range train.Settings() {
		if slices.Contains(choosers, s.Name) {
			continue
		}
		values := List(slices.Concat(s.Choices, s.Words))
		switch {
		case numeric(s):
			values = spell(s.Low, s.Kind == reflect.Int) + ".." + spell(min(s.High, s.Low+30), s.Kind == reflect.Int)
		case s.Kind == reflect.Bool:
			values = "true,false"
		case values == "":
			values = List([]string{s.Default, "a=2,b=3"})
		}
		set := train.Values{"optimizer": s.Optimizers()[0]}
		p, err := newPlan(Spec{Set: set, Vary: map[string]string{s.Name: values}})
		if a, _ := ParseAxis(s.Name, values); err != nil && a.Name != "" {
			if _, alone := train.NewRecipe(overlay(set, train.Values{s.Name: a.at(0.9)})); alone != nil {
				continue // it needs another setting, in train too
			}
		}
		if err != nil {
			t.Errorf("%s=%s: %v", s.Name, values, err)
			continue
		}
		seen := map[string]bool{}
		for trial := range min(8, p.MostTrials()) {
			if r, err := train.NewRecipe(p.Trial(trial, 0)); err == nil {
				seen[s.Text(r)] = true
			}
		}
		if len(seen) < 2 {
			t.Errorf("%s=%s gives only the values %v", s.Name, values, seen)
		}
	}
}

func TestEachMethodGetsItsOwnSettings(t *testing.T) {
	for _, spec := range []Spec{
		{Vary: map[string]string{"optimizer": "cso,online", "phi": "0.2,0.3", "degree": "1,2"}, Set: train.Values{"swarm": "8"}},
		{Vary: map[string]string{"model": "ldnm,mtn", "phi": "0.2,0.3", "degree": "1,2"}, Set: train.Values{"swarm": "8"}},
	} {
		p, err := newPlan(spec)
		if err != nil {
			t.Fatal(err)
		}
		count := map[string]int{}
		for trial := range p.MostTrials() {
			values := p.Trial(trial, 0)
			r, err := train.NewRecipe(values)
			if count[r.Model]++; err != nil || (r.Model == "ldnm") != (values["phi"] != "" && r.Swarm == 8) || (r.Model == "mtn") != (values["degree"] != "") {
				t.Errorf("trial %d is %v (%v)", trial, values, err)
			}
		}
		if count["ldnm"] != 4 || count["mtn"] != 4 {
			t.Errorf("the models come %v times", count)
		}
	}
}

func TestRefusedPlans(t *testing.T) {
	cso, phi := train.Values{"optimizer": "cso"}, map[string]string{"phi": "0..1"}
	for want, spec := range map[string]Spec{
		"degree has no effect on --optimizer cso": {Set: cso, Vary: map[string]string{"degree": "1,2"}},
		"swarm has no effect":                     {Set: train.Values{"swarm": "9"}, Vary: map[string]string{"optimizer": "bp,adam"}},
		"phi has no effect":                       {Set: train.Values{"model": "mtn"}, Vary: phi},
		"both set and varied":                     {Set: train.Values{"phi": "0"}, Vary: phi},
		"phi=0..1:points=5":                       {Vary: phi, Sampler: Grid},
		"choose from grid":                        {Vary: phi, Sampler: "sobol"},
		"--class-weights":                         {Vary: map[string]string{"class-weights": "balanced,balancd"}},
		"--metric":                                {Vary: phi, Metric: "auc"},
		"without --halving":                       {Vary: phi, Eta: 2},
		"needs a budget":                          {Vary: phi, Halving: "rate"},
		"did you mean evals?":                     {Vary: phi, Halving: "eval"},
		"differ by a factor":                      {Vary: phi, Halving: "evals=100..200"},
		"needs its range":                         {Vary: phi, Halving: "dendrites"},
		"epochs has no effect":                    {Set: cso, Vary: phi, Halving: "epochs=1,10"},
		"not the largest budget":                  {Set: train.Values{"evals": "50"}, Vary: phi, Halving: "evals=10,100"},
	} {
		_, err := newPlan(spec)
		requireMistake(t, spec, err, want)
	}
}

func mustPlan(t interface{ Fatal(...any) }, sampler string, seed int, vary map[string]string) *Plan {
	p, err := newPlan(Spec{Set: train.Values{"optimizer": "cso", "seed": strconv.Itoa(seed)}, Vary: vary, Sampler: sampler})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestGridVisitsEveryPointOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.IntRange(1, 12).Draw(t, "a"), rapid.IntRange(1, 12).Draw(t, "b")
		p, seen := mustPlan(t, Grid, 1, map[string]string{"dendrites": fmt.Sprint("1..", a), "features": fmt.Sprint("1..", b)}), map[string]bool{}
		for trial := range p.MostTrials() {
			seen[fmt.Sprint(p.varied(Grid, trial, 0))] = true
		}
		if p.MostTrials() != a*b || len(seen) != a*b {
			t.Fatalf("%d trials reach %d points", p.MostTrials(), len(seen))
		}
	})
}

// The first 2^a·3^b points of a Halton sequence put one point in each cell of a 2^a × 3^b grid.
func TestQuasiFillsEveryCell(t *testing.T) {
	for seed := range 20 {
		p, cells := mustPlan(t, Quasi, seed, map[string]string{"dendrites": "1..8", "features": "1..9"}), map[string]bool{}
		for trial := range 72 {
			cells[fmt.Sprint(p.varied(Quasi, trial, 0))] = true
		}
		if len(cells) != 72 {
			t.Errorf("seed %d fills %d of 72 cells", seed, len(cells))
		}
	}
}

func TestSamplersAreUniformOnTheirScale(t *testing.T) {
	const n = 4000
	for _, sampler := range []string{Random, Quasi} {
		p := mustPlan(t, sampler, 3, map[string]string{"dendrites": "1..99:log", "phi": "0.001..10:log", "swarm": "10..13"})
		var small, both, last float64
		for trial := range n {
			cells := p.cells(p.Trial(trial, 0))
			dendrites, phi, swarm := cells[0].(int64), cells[1].(float64), cells[2].(int64)
			if dendrites < 1 || dendrites > 99 || phi < 0.001 || phi > 10 || swarm < 10 || swarm > 13 {
				t.Fatalf("%v is out of range", cells)
			}
			if phi < 0.01 {
				small++
			}
			if phi < 0.1 && dendrites < 10 {
				both++
			}
			if swarm == 13 {
				last++
			}
		}
		for _, count := range []float64{small, both, last} {
			if math.Abs(count/n-0.25) > 0.025 {
				t.Errorf("%s: the quarters have %v, %v and %v of %d", sampler, small, both, last, n)
			}
		}
	}
}

// Stored studies rely on these.
func TestDrawsNeverChange(t *testing.T) {
	for sampler, want := range map[string]string{
		Grid:   "[61 100 0.2] [8 200 0.1]",
		Random: "[51 145374 0.234483] [9 641 0.0635047]",
		Quasi:  "[22 374342 0.255894] [7 380177 0.214807]",
	} {
		vary := map[string]string{"dendrites": "4..64", "phi": "0..0.3", "evals": "100..1e6:log"}
		if sampler == Grid {
			vary["phi"], vary["evals"] = "0..0.3:points=4", "100,200"
		}
		p := mustPlan(t, sampler, 1, vary)
		if got := fmt.Sprint(draw(sampler, p.Axes, 1, 1), draw(sampler, p.Axes, 1, 487)); got != want {
			t.Errorf("%s draws %s, want %s", sampler, got, want)
		}
	}
}

func TestJudgeFollowsTheRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j, scores := judge{eta: rapid.IntRange(2, 4).Draw(t, "eta")}, rapid.SliceOf(rapid.IntRange(-1, 6)).Draw(t, "scores")
		for k, score := range scores {
			ahead := 0
			for _, earlier := range scores[:k] {
				if earlier >= score {
					ahead++
				}
			}
			if want := ahead < int(math.Ceil(float64(k+1)/float64(j.eta))); j.promotes(float64(score)) != want {
				t.Fatalf("trial %d should go on: %v", k, want)
			}
		}
	})
}

func TestShardsShareTheBacklog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, count := &Backlog{places: rapid.IntRange(0, 200).Draw(t, "trials")}, rapid.IntRange(1, 9).Draw(t, "shards")
		var want, got []int
		for trial, done := range rapid.SliceOfN(rapid.Bool(), b.places, b.places).Draw(t, "done") {
			if done {
				b.mark(trial)
			} else {
				want = append(want, trial)
			}
		}
		for index := range count {
			shard, before := Shard{index, count}, len(got)
			for batch := range b.batches(shard, 7) {
				got = append(got, batch...)
			}
			if fresh := (&Backlog{places: b.places}).Left(shard); b.Left(shard) != len(got)-before || fresh < b.places/count || fresh > b.places/count+1 {
				t.Fatalf("shard %d counts %d of %d, and lists %d", index, b.Left(shard), fresh, len(got)-before)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("the shards have %v, want %v", got, want)
		}
	})
}
