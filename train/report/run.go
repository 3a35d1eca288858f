package report

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

// The most that a page shows of what can be long.
const (
	curvesRead    = 500
	curvesDrawn   = 30
	matrixClasses = 26
	rulesShown    = 12
)

const boxCaption = "Single splits, their quartiles and their median."

// RunPage describes a saved cross-validation.
func RunPage(run *cv.Saved) (Page, error) {
	s := run.Summary()
	training, err := trainingSection(run)
	if err != nil {
		return Page{}, err
	}
	drawing, err := circuitSection(run)
	circuit := s.Spreads[len(s.Spreads)-1]
	spread := func(of metrics.Spread) string {
		return pick(s.Splits == 1, "on one split", fmt.Sprintf("± %.2f over %d splits", 100*of.SD, s.Splits))
	}
	return Page{
		Title: run.Source.Name() + ": " + run.Name, Subtitle: "Cross-validation on " + run.Describe() + ".",
		Facts: []Fact{
			{"Circuit's accuracy", metrics.Percent(s.Accuracy), spread(circuit.Accuracy)},
			{"Balanced accuracy", metrics.Percent(s.Balanced), spread(circuit.Balanced)},
			{"Majority rate", metrics.Percent(s.Majority), "the commonest class"},
			{"Comparators", fmt.Sprintf("%.1f", s.Comparators), fmt.Sprintf("in %.1f literals", s.Literals)},
			{"Time of a fit", seconds(s.TrainSeconds), s.Kernels},
		},
		Notes:    slices.Concat(run.Notes, run.Confusion.Warnings()),
		Sections: []Section{stageSection(run, s), training, classSection(s), drawing, settingSection(run)},
	}, err
}

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.3g ms", 1000*s)
	}
	return fmt.Sprintf("%.1f s", s)
}

func tableOf(title, caption string, lines [][]string) Table {
	return Table{Title: title, Caption: caption, Header: lines[0], Rows: lines[1:]}
}

func stageSection(run *cv.Saved, s cv.Summary) Section {
	boxes := func(title, caption string, score metrics.Score) Boxes {
		b := Boxes{Title: title, Caption: caption, Axis: Axis{Title: "test " + score.Title(), Percent: true}}
		for i, stage := range s.Spreads {
			b.Boxes = append(b.Boxes, Box{stage.Stage, run.Test(stage.Stage, score), len(s.Spreads) - 1 - i})
		}
		return b
	}
	accuracy := boxes("Accuracy by stage", boxCaption, metrics.Accuracy)
	// A far-off majority rate would squeeze the boxes, and the reader has it at the top.
	if scores := run.Test("", metrics.Accuracy); slices.Min(scores)-s.Majority < 2*(slices.Max(scores)-slices.Min(scores))+0.02 {
		accuracy.Marks = []Mark{{"majority rate", s.Majority}}
	}
	table := tableOf("", "Means over the splits, with their standard deviations.", s.Table())
	table.Wide = true
	return Section{"Stages", "Every stage is tested on the same unseen rows. The circuit is what predicts and what is exported.", []Block{
		accuracy, boxes("Balanced accuracy by stage", "The mean of the classes' recalls.", metrics.Balanced), table,
	}}
}

func trainingSection(run *cv.Saved) (Section, error) {
	section := Section{Title: "Training"}
	curves, err := run.Curves(curvesRead)
	if len(curves) > 0 {
		chart := Chart{
			Title: "Convergence", Caption: fmt.Sprintf("The method's own loss: single splits, and the mean of %d.", len(curves)),
			X: Axis{Title: pick(run.Recipe["evals"] != "", "fitness evaluations", "step")}, Y: Axis{Title: "loss during training"},
		}
		for _, curve := range curves[:min(len(curves), curvesDrawn)] {
			single := Series{Faint: true, Color: 6}
			for _, p := range curve {
				single.X, single.Y = append(single.X, float64(p.Step)), append(single.Y, p.Loss)
			}
			chart.Series = append(chart.Series, single)
		}
		mean := meanCurve(curves)
		chart.Series, chart.Y.Log = append(chart.Series, mean), wantsLog(mean.Y)
		section.Blocks = append(section.Blocks, chart)
	}
	section.Blocks = append(section.Blocks, Chart{
		Title: "Size and accuracy", Caption: "A dot is the circuit of a split.",
		X: Axis{Title: "comparators"}, Y: Axis{Title: "test accuracy", Percent: true},
		Series: []Series{{Style: Points, X: run.Values(func(o *cv.Outcome) float64 { return float64(o.Cost.Comparators) }), Y: run.Test("", metrics.Accuracy)}},
	})
	return section, err
}

// wantsLog says whether losses span so much that a plain axis would hide their end.
func wantsLog(losses []float64) bool {
	return slices.Min(losses) > 0 && slices.Max(losses) > 20*slices.Min(losses)
}

// meanCurve gives the mean of some curves at evenly spaced steps. A curve
// holds its loss until its next point, and beyond its end.
func meanCurve(curves [][]train.Point) (s Series) {
	const points = 200
	first, last := curves[0][0].Step, 0
	for _, curve := range curves {
		first, last = min(first, curve[0].Step), max(last, curve[len(curve)-1].Step)
	}
	losses, gaps := make([]float64, len(curves)), max(min(last-first, points), 1)
	for i := range gaps + 1 {
		step := float64(first) + float64(last-first)*float64(i)/float64(gaps)
		for j, curve := range curves {
			after := sort.Search(len(curve), func(k int) bool { return float64(curve[k].Step) > step })
			losses[j] = curve[max(after-1, 0)].Loss
		}
		s.X, s.Y = append(s.X, step), append(s.Y, metrics.SpreadOf(losses).Mean)
	}
	return s
}

func classSection(s cv.Summary) Section {
	table := Table{Title: "Scores by class", Header: metrics.ClassHeader()}
	for _, class := range s.Classes {
		table.Rows = append(table.Rows, class.Cells())
	}
	section := Section{"Classes", "The circuits on all the test parts together: " + s.Pooled.String() + ".", []Block{table}}
	if len(s.Classes) <= matrixClasses {
		section.Blocks = []Block{Matrix{"Confusion matrix", "Rows, shaded by their share of the true class.", s.Confusion}, table}
	}
	return section
}

func circuitSection(run *cv.Saved) (Section, error) {
	m, err := run.Model()
	if err != nil {
		return Section{}, err
	}
	var rules strings.Builder
	o := run.Outcomes[0]
	err = emit.Rules(&rules, m.Circuit, rulesShown)
	return Section{"A circuit", fmt.Sprintf("This is the circuit of split %d, the first and not the best. It has %d comparators and is right on %s of its %d test rows.",
		o.Split, o.Cost.Comparators, metrics.Percent(o.Test().Accuracy), o.TestRows), []Block{
		Circuit{Circuit: m.Circuit}, Code{"As rules", rules.String()},
	}}, err
}

func settingSection(run *cv.Saved) Section {
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(run.Recipe)) {
		if value := run.Recipe[name]; value != "" {
			flags = append(flags, name+"="+value)
		}
	}
	return Section{"Settings", "Everything that is fitted, from scaling to the choice of features, saw only the training rows of its split.", []Block{Code{Text: strings.Join(flags, "  ")}}}
}
