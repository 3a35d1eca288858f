package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/sweep/store"
)

func (s *Study) changed(what string, was, now any) error {
	return mistakef("the study in %s has %s %v, and this command has %v; its settings cannot change, so give a new --study folder", s.Dir, what, was, now)
}

// reconcile refuses a spec that contradicts a stored study, and takes over its trials and paths. A spec
// with data and axes is a whole definition, so what it leaves out must have been left out before.
func (s *Study) reconcile(spec Spec) error {
	if len(spec.Set)+len(spec.Vary) > 0 || spec.Sampler+spec.Halving+string(spec.Metric) != "" || spec.Eta != 0 || spec.Split != (cv.Plan{}) {
		if spec.Data == nil || len(spec.Vary) == 0 {
			spec = s.complete(spec)
		}
		if err := s.compare(spec); err != nil {
			return err
		}
	}
	if err := s.setTrials(spec.Trials); err != nil {
		return err
	}
	if options, _ := json.Marshal(spec.Read); string(options) != "{}" {
		s.Read = spec.Read
	} else if s.Read.Stdin, s.Read.Threads = spec.Read.Stdin, spec.Read.Threads; spec.Data == nil {
		return nil
	}
	return s.load(spec.Data)
}

// complete fills in from the study what a spec leaves out.
func (s *Study) complete(spec Spec) Spec {
	vary := train.Values{}
	for _, a := range s.Axes {
		_, vary[a.Name], _ = strings.Cut(a.String(), "=")
	}
	spec.Set, spec.Vary = overlay(s.Set, spec.Set), overlay(vary, spec.Vary)
	spec.Sampler, spec.Metric, spec.Split = cmp.Or(spec.Sampler, s.Sampler), cmp.Or(spec.Metric, s.Metric), normalSplit(spec.Split, s.Split)
	if h := s.Halving; h != nil {
		spec.Halving, spec.Eta = cmp.Or(spec.Halving, h.budgets()), cmp.Or(spec.Eta, h.Eta)
	}
	return spec
}

func (s *Study) compare(spec Spec) error {
	p, err := newPlan(spec)
	if err != nil {
		return err
	}
	for _, part := range []struct{ flag, was, now string }{
		{"--vary", spellAxes(s.Axes), spellAxes(p.Axes)},
		{"--sampler", s.Sampler, p.Sampler},
		{"--halving", s.Halving.String(), p.Halving.String()},
		{"--metric", string(s.Metric), string(p.Metric)},
		{"--seed", fmt.Sprint(s.Seed), fmt.Sprint(p.Seed)},
	} {
		if part.was != part.now {
			return s.changed(part.flag, part.was, part.now)
		}
	}
	if s.Split != p.Split {
		return s.changed("the split", s.Split, p.Split)
	}
	if maps.Equal(s.Set, p.Set) {
		return nil // the same command, whatever has become of the defaults
	}
	for i, was := range s.Methods {
		for _, name := range slices.Concat(choosers, slices.Sorted(maps.Keys(overlay(s.Set, p.Set)))) {
			if now := p.Methods[i]; was[name] != now[name] {
				return s.changed("--"+name, cmp.Or(was[name], `""`), cmp.Or(now[name], `""`))
			}
		}
	}
	return nil
}

func spellAxes(axes []Axis) string {
	var texts []string
	for _, a := range axes {
		texts = append(texts, a.String())
	}
	return strings.Join(texts, " ")
}

// Verify prepares and saves the study for new trials. If another build or device made the stored
// ones, it first runs one of them again and refuses to go on if the result differs, unless o.Mix is set.
func (s *Study) Verify(ctx context.Context, o Options) error {
	if err := s.Prepare(); err != nil {
		return err
	}
	// FitAll checks the kernels and the device, even with nothing to do.
	if err := train.FitAll(ctx, 0, nil, o.Options, nil); err != nil {
		return err
	}
	if added := s.pinNewSettings(); !o.Mix && (added || s.Engine != engine(o.Options)) {
		if err := s.repeatOne(ctx, o); err != nil {
			return err
		}
	}
	s.Engine = engine(o.Options)
	return s.Save()
}

// engine names this build of the library and what it runs on. A build without a version goes by its file's time.
func engine(o train.Options) string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/dendra/dendra" && module.Replace == nil {
				version = cmp.Or(module.Version, version)
			}
		}
	}
	if version == "(devel)" || strings.HasSuffix(version, "+dirty") {
		path, _ := os.Executable()
		if info, err := os.Stat(path); err == nil {
			version += " of " + info.ModTime().UTC().Format(time.DateTime)
		}
	}
	if o.Kernels.Resolve() == kernels.Go { // all vector sets agree to the bit, but this one may not
		version += " with portable kernels"
	}
	return version + " on " + cmp.Or(o.Device, "cpu")
}

// pinNewSettings records the defaults of settings that the study's methods have gained since it began.
func (s *Study) pinNewSettings() (added bool) {
	for _, method := range s.Methods {
		chosen := train.Values{}
		for _, name := range choosers {
			chosen[name] = method[name]
		}
		r, err := train.NewRecipe(chosen)
		for name, value := range r.Values() {
			if _, known := method[name]; !known && err == nil {
				method[name], added = value, true
			}
		}
	}
	return added
}

// repeatOne runs the first stored trial that did not fail, and compares the result.
func (s *Study) repeatOne(ctx context.Context, o Options) error {
	db, err := s.Results()
	if err != nil {
		return err
	}
	defer db.Close()
	var was store.Result
	found := errors.New("found")
	err = db.EachAt(0, func(r store.Result) error {
		if was = r; r.Figures != nil {
			return found
		}
		return nil
	})
	if !errors.Is(err, found) {
		return err
	}
	var now store.Result
	if err := s.score(ctx, []int{was.Trial}, 0, o.Options, func(r store.Result) { now = r }); err != nil {
		return err
	}
	if !reflect.DeepEqual(was.Figures, now.Figures) {
		return fmt.Errorf("the study was run by dendra %s, and %s gets another result for its trial %d; finish it as it began, give a new --study folder, or accept a mixture with --mix",
			s.Engine, engine(o.Options), was.Trial)
	}
	return nil
}
