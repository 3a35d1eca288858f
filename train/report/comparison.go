package report

import (
	"fmt"

	"github.com/dendra/dendra/train/compare"
	"github.com/dendra/dendra/train/metrics"
)

// ComparisonPage describes a comparison by a score. A method has one colour throughout.
func ComparisonPage(c *compare.Comparison, score metrics.Score) (Page, error) {
	p := Page{
		Title:    fmt.Sprintf("%d methods on %s", len(c.Methods), pick(len(c.Data) == 1, c.Data[0].Name, fmt.Sprintf("%d data sets", len(c.Data)))),
		Subtitle: fmt.Sprintf("Test %s on the same splits, compared with %s.", score.Title(), c.Methods[0]),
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
	for _, d := range c.Data {
		section, err := dataSection(d, score)
		if err != nil {
			return p, err
		}
		p.Sections = append(p.Sections, section)
	}
	return p, nil
}

func dataSection(d compare.DataSet, score metrics.Score) (Section, error) {
	control := d.Results[0].Method
	boxes := Boxes{Title: "Test " + score.Title() + " on " + d.Name, Caption: boxCaption, Axis: Axis{Title: "test " + score.Title(), Percent: true}}
	differences := Intervals{
		Title: "Difference from " + control + " on " + d.Name, Caption: "Means of paired differences, with 95% intervals that allow for the overlap of the splits.",
		Axis: Axis{Title: "difference in " + score.Title() + ", points"}, Marks: []Mark{{"no difference", 0}},
	}
	curves := Chart{
		Title: "Convergence on " + d.Name, Caption: "Each method's own loss: the median over the splits, and the middle half.",
		X: Axis{Title: "share of the method's steps", Percent: true}, Y: Axis{Title: "training loss"},
	}
	for j, r := range d.Results {
		boxes.Boxes = append(boxes.Boxes, Box{r.Method, r.Scores, j})
		if p := r.Paired; p != nil && p.Interval != nil {
			differences.Intervals = append(differences.Intervals, Interval{r.Method, 100 * p.Difference, 100 * p.Interval.Low, 100 * p.Interval.High, j})
		}
		if r.Run == nil {
			continue
		}
		saved, err := r.Run.Curves(curvesRead)
		if err != nil {
			return Section{}, err
		} else if len(saved) > 0 {
			middle := medianCurve(saved)
			for i := range middle.X {
				middle.X[i] /= middle.X[len(middle.X)-1]
			}
			middle.Name, middle.Color = r.Method, j
			curves.Series, curves.Y.Log = append(curves.Series, middle), curves.Y.Log || wantsLog(middle.Y)
		}
	}
	blocks := []Block{boxes}
	if differences.Intervals != nil {
		blocks = append(blocks, differences)
	}
	if len(curves.Series) > 1 {
		blocks = append(blocks, curves)
	}
	table := tableOf("", "", d.Table(score))
	table.Wide = len(blocks)%2 == 0
	return Section{d.Name, d.Verdict(), append(blocks, table)}, nil
}
