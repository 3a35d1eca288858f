package report

import (
	"cmp"
	"fmt"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/train/compare"
	"github.com/dendra/dendra/train/metrics"
)

// ComparisonPage describes a comparison of a stage by a score. A method has one colour throughout.
func ComparisonPage(c *compare.Comparison, stage string, score metrics.Score) (Page, error) {
	p := Page{
		Title:    fmt.Sprintf("%d methods on %s", len(c.Methods), pick(len(c.Data) == 1, c.Data[0].Name, fmt.Sprintf("%d data sets", len(c.Data)))),
		Subtitle: fmt.Sprintf("Test %s on the same splits, compared with %s. dendra's scores are those of the %s stage.", score.Title(), c.Methods[0], cmp.Or(stage, models.StageCircuit)),
		Notes:    c.Notes,
	}
	for j, method := range c.Methods {
		sum := 0.0
		for _, d := range c.Data {
			sum += d.Results[j].Mean
		}
		p.Facts = append(p.Facts, Fact{method, metrics.Percent(sum / float64(len(c.Data))), "mean " + score.Title()})
	}
	if f := c.Friedman; f != nil {
		ranks := Intervals{
			Title: "Mean ranks", Caption: "Each bar is as long as the critical difference. One that does not overlap the first differs from it.",
			Axis: Axis{Title: "mean rank (1 is best)"},
		}
		for j, r := range f.Ranks {
			ranks.Intervals = append(ranks.Intervals, Interval{r.Method, r.Mean, r.Mean - f.Critical/2, r.Mean + f.Critical/2, j})
		}
		p.Sections = append(p.Sections, Section{"Ranks", f.Heading(c.Blocks()) + " " + f.Verdict(), []Block{ranks, tableOf("Against "+c.Methods[0], "", f.Table())}})
	}
	convergence := Section{Title: "Convergence", Text: "Each method's own loss, as the mean over the splits. Losses of different kinds are not comparable."}
	for _, d := range c.Data {
		chart, err := convergenceChart(d)
		if err != nil {
			return p, err
		}
		if p.Sections = append(p.Sections, dataSection(d, score)); len(chart.Series) > 1 {
			convergence.Blocks = append(convergence.Blocks, chart)
		}
	}
	if convergence.Blocks != nil {
		p.Sections = append(p.Sections, convergence)
	}
	return p, nil
}

func dataSection(d compare.DataSet, score metrics.Score) Section {
	boxes := Boxes{Title: "Test " + score.Title() + " on " + d.Name, Caption: boxCaption, Axis: Axis{Title: "test " + score.Title(), Percent: true}}
	differences := Intervals{
		Title: "Difference from " + d.Results[0].Method + " on " + d.Name, Caption: "Paired means, with 95% intervals that allow for overlapping splits.",
		Axis: Axis{Title: "difference in " + score.Title() + ", points"}, Marks: []Mark{{"no difference", 0}},
	}
	for j, r := range d.Results {
		boxes.Boxes = append(boxes.Boxes, Box{r.Method, r.Scores, j})
		row := Interval{Name: r.Method, Color: j}
		if p := r.Paired; p != nil && p.Interval != nil {
			row.Value, row.Low, row.High = 100*p.Difference, 100*p.Interval.Low, 100*p.Interval.High
		}
		differences.Intervals = append(differences.Intervals, row)
	}
	blocks, table := []Block{boxes}, tableOf("", "", d.Table(score))
	if table.Wide = true; d.Results[1].Paired.Interval != nil {
		blocks = append(blocks, differences)
	}
	return Section{d.Name, d.Verdict(), append(blocks, table)}
}

func convergenceChart(d compare.DataSet) (Chart, error) {
	chart := Chart{Title: "Convergence on " + d.Name, X: Axis{Title: "share of the method's steps", Percent: true}, Y: Axis{Title: "loss during training"}}
	for j, r := range d.Results {
		if r.Run == nil {
			continue
		}
		curves, err := r.Run.Curves(curvesRead)
		if err != nil {
			return chart, err
		} else if len(curves) > 0 {
			mean := meanCurve(curves)
			for i := range mean.X {
				mean.X[i] /= mean.X[len(mean.X)-1]
			}
			mean.Name, mean.Color = r.Method, j
			chart.Series, chart.Y.Log = append(chart.Series, mean), chart.Y.Log || wantsLog(mean.Y)
		}
	}
	return chart, nil
}
