package train

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/grow"
)

// DefaultSettings is the part of [Recipe] for the default optimiser, grow.
type DefaultSettings struct {
	Form           string  `setting:"form" default:"weighted" choices:"weighted,or" help:"dendrites vote with small integer weights, or are plain rules: an OR of ANDs, or a rule list for more than two classes"`
	MaxComparators int     `setting:"max-comparators" default:"auto" words:"auto" range:"1..1000000" help:"most distinct comparators in the circuit"`
	MaxLiterals    int     `setting:"max-literals" default:"auto" words:"auto" range:"1..1000000" help:"most uses of comparators, over all dendrites"`
	ClassWeights   string  `setting:"class-weights" default:"" help:"how much each class's rows count: balanced, or a list such as fault=5,ok=1"`
	Score          string  `setting:"score" default:"accuracy" choices:"accuracy,balanced,f1,recall" help:"what to maximise: accuracy, balanced accuracy, mean F1, or the positive class's recall within false-alarms"`
	FalseAlarms    float64 `setting:"false-alarms" default:"auto" words:"auto" range:"0..1" help:"share of the other rows that score recall may call positive; auto is 0.01"`
}

const (
	defaultFalseAlarms = 0.01
	// maxClassWeight bounds a class weight either way, which keeps sums of float32 meaningful.
	maxClassWeight = 1e6
)

func init() {
	methods = append(methods, method{
		model: "ldnm", optimizer: "grow", rank: 0,
		settings: []string{"features", "dendrites", "positive", "form", "max-comparators", "max-literals", "class-weights", "score", "false-alarms"},
		check:    checkGrow,
		fit:      fitGrow,
	})
}

func checkGrow(r Recipe) error {
	if r.FalseAlarms != Auto && r.Score != "recall" {
		return settingErrorf("--false-alarms is the limit for --score recall, but the score is %s", r.Score)
	}
	_, err := parseClassWeights(r.ClassWeights)
	return err
}

func fitGrow(ctx context.Context, f *fitting) error {
	config, err := f.growConfig()
	if err != nil {
		return err
	}
	start := time.Now()
	grown, err := grow.Fit(ctx, f.data, config)
	if err != nil {
		return err
	}
	f.SearchTime += time.Since(start)
	f.Model.Circuit, f.Model.Neuron = grown.Circuit, &models.Weighted{Circuit: grown.Neuron}
	classes := float64(len(slices.DeleteFunc(slices.Clone(f.data.Counts()), func(n int) bool { return n == 0 })))
	f.MSE = grown.Brier / (2 * classes)
	for step, brier := range grown.Path {
		f.Curve = append(f.Curve, Point{Step: step + 1, Loss: brier / (2 * classes)})
	}
	return nil
}

func (f *fitting) growConfig() (c grow.Config, err error) {
	r := &f.Recipe
	order, err := f.classOrder()
	if err != nil {
		return c, err
	}
	c = grow.Config{
		Rules:    r.Form == "or",
		Limits:   grow.Limits{Features: max(r.Features, 0), Comparators: max(r.MaxComparators, 0), Literals: max(r.MaxLiterals, 0), Dendrites: max(r.Dendrites, 0)},
		Positive: order[0], FixPositive: r.Positive != "",
		Seed: uint64(r.Seed), Kernels: f.options.Kernels, Team: f.workers, Progress: f.progress,
	}
	switch r.Score {
	case "f1":
		c.Goal = grow.F1
	case "recall":
		if r.FalseAlarms == Auto {
			r.FalseAlarms = defaultFalseAlarms
		}
		r.Positive = f.data.Table.Label.Names[c.Positive]
		c.Goal, c.FalseAlarms, c.FixPositive = grow.Recall, r.FalseAlarms, true
	}
	c.ClassWeights, err = f.classWeights()
	return c, err
}

// classWeights returns how much a row of each of the table's classes counts.
func (f *fitting) classWeights() ([]float64, error) {
	r, names := f.Recipe, f.data.Table.Label.Names
	given, err := parseClassWeights(r.ClassWeights)
	if err != nil {
		return nil, err
	}
	weights := slices.Repeat([]float64{1}, len(names))
	for _, g := range given {
		class := slices.Index(names, g.class)
		if class < 0 {
			return nil, settingErrorf("--class-weights names %s, but the classes are %s", table.Quote(g.class), table.List(names, 20))
		}
		weights[class] = g.weight
	}
	if r.ClassWeights == "balanced" || r.Score == "balanced" {
		for class, count := range f.data.Counts() {
			weights[class] /= float64(max(count, 1))
		}
	}
	return weights, nil
}

type classWeight struct {
	class  string
	weight float64
}

// parseClassWeights reads a list such as a=2,b=1. A name may hold commas and equals signs: an item
// ends at the first comma that follows =NUMBER.
func parseClassWeights(text string) (weights []classWeight, err error) {
	if text == "" || text == "balanced" {
		return nil, nil
	}
	item := ""
	for piece := range strings.SplitSeq(text, ",") {
		item += piece
		at := strings.LastIndex(item, "=")
		weight, err := strconv.ParseFloat(item[at+1:], 64)
		if at < 0 || err != nil {
			item += ","
			continue
		}
		class := strings.TrimSpace(item[:at])
		if !(weight >= 1/maxClassWeight && weight <= maxClassWeight) {
			return nil, settingErrorf("--class-weights gives %s the weight %v; it must be from %v to %v", table.Quote(class), weight, 1/maxClassWeight, maxClassWeight)
		}
		if slices.ContainsFunc(weights, func(w classWeight) bool { return w.class == class }) {
			return nil, settingErrorf("--class-weights names %s twice", table.Quote(class))
		}
		weights, item = append(weights, classWeight{class, weight}), ""
	}
	if item != "" {
		return nil, settingErrorf("--class-weights is %s; write balanced, or a list such as fault=5,ok=1", table.Quote(text))
	}
	return weights, nil
}
