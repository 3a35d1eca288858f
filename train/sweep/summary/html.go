package summary

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/report"
	"github.com/dendra/dendra/train/sweep/store"
)

// WriteHTML writes the summary as a page that needs no other file.
func (s *Summary) WriteHTML(w io.Writer) error {
	page := report.Page{Title: "Study " + filepath.Base(s.Study.Dir), Subtitle: "Scored by " + s.method() + "."}
	page.Facts = []report.Fact{{Name: "Trials", Value: strconv.Itoa(s.Finished), Detail: s.state()}}
	if s.Complete {
		page.Facts[0].Detail = fmt.Sprintf("%d failed", s.Failed)
	}
	if len(s.Best) > 0 {
		best := s.Best[0]
		page.Notes = []string{s.Caveat}
		page.Facts = append(page.Facts,
			report.Fact{Name: "Best score", Value: metrics.Percent(best.Score), Detail: fmt.Sprintf("trial %d; optimistic", best.Trial)},
			report.Fact{Name: "Its " + s.Size, Value: fmt.Sprintf("%.1f", s.size(best.Result)), Detail: "mean over the splits"})
		page.Sections = []report.Section{s.bestSection(), s.effectSection()}
	}
	for _, t := range s.Tests {
		page.Facts = append(page.Facts, report.Fact{Name: "Test score", Value: metrics.Percent(t.Score), Detail: fmt.Sprintf("trial %d on %d rows of %s", t.Trial, t.Rows, t.File)})
	}
	if s.Failures != nil {
		lines := [][]string{{"error", "trials", "first"}}
		for _, f := range s.Failures {
			lines = append(lines, []string{f.Error, strconv.Itoa(f.Trials), strconv.Itoa(f.First)})
		}
		page.Sections = append(page.Sections, report.Section{Title: "Failures", Blocks: []report.Block{wideTable("", lines)}})
	}
	page.Sections = append(page.Sections, s.planSection())
	return page.Write(w)
}

func wideTable(title string, lines [][]string) report.Table {
	return report.Table{Title: title, Header: lines[0], Rows: lines[1:], Wide: true}
}

func (s *Summary) scoreAxis() report.Axis {
	return report.Axis{Title: s.Study.Metric.Title(), Percent: true}
}

// scatter puts the score of each result at its x.
func scatter(series report.Series, results []store.Result, x func(store.Result) (float64, bool)) report.Series {
	for _, r := range results {
		if at, ok := x(r); ok {
			series.X, series.Y = append(series.X, at), append(series.Y, r.Score)
		}
	}
	return series
}

func (s *Summary) bestSection() report.Section {
	var frontier []store.Result
	for _, t := range s.Frontier {
		frontier = append(frontier, t.Result)
	}
	size := func(r store.Result) (float64, bool) { return s.size(r), true }
	number := func(r store.Result) (float64, bool) { return float64(r.Trial), true }
	cloud, caption := report.Series{Name: "trial", Style: report.Points, Faint: true}, ""
	if sound := s.Finished - s.Failed; len(s.sample) < sound {
		caption = fmt.Sprintf("The dots are %d of the %d trials.", len(s.sample), sound)
	}
	last := s.records[len(s.records)-1]
	last.Trial = max(last.Trial, s.Finished-1)
	return report.Section{Title: "Best trials", Blocks: []report.Block{
		wideTable("", s.trialTable(s.Best)),
		report.Chart{Title: "Size against score", Caption: caption, X: report.Axis{Title: s.Size}, Y: s.scoreAxis(), Series: []report.Series{
			scatter(cloud, s.sample, size),
			scatter(report.Series{Name: "frontier", Style: report.Steps, Color: 1}, frontier, size),
			scatter(report.Series{Style: report.Points, Color: 1}, frontier, size),
		}},
		report.Chart{Title: "Course of the search", Caption: caption, X: report.Axis{Title: "trial"}, Y: s.scoreAxis(), Series: []report.Series{
			scatter(cloud, s.sample, number),
			scatter(report.Series{Name: "best so far", Style: report.Steps, Color: 1}, append(slices.Clip(s.records), last), number),
		}},
		wideTable("Frontier: the trials that score higher than every smaller one", s.trialTable(s.Frontier)),
	}}
}

func (s *Summary) effectSection() report.Section {
	section := report.Section{Title: "Effect of each setting", Text: "A line is the mean score over all values of the other settings."}
	if s.Study.Halving != nil {
		section.Text += " Lines and tables are for the lowest rung, which every trial ran; a dot is a trial at its highest."
	}
	for _, e := range s.Effects {
		mean := report.Series{Name: "mean", Color: 1}
		for _, l := range e.Levels {
			mean.X, mean.Y = append(mean.X, l.middle), append(mean.Y, l.Mean)
		}
		cloud := scatter(report.Series{Name: "trial", Style: report.Points, Faint: true}, s.sample, func(r store.Result) (float64, bool) {
			_, x, ok := e.locate(r)
			return x, ok
		})
		lines := s.effectTable(e)
		section.Blocks = append(section.Blocks,
			report.Chart{Title: e.title(), X: report.Axis{Title: e.Setting, Log: e.axis.Log, Categories: e.axis.Values}, Y: s.scoreAxis(), Series: []report.Series{cloud, mean}},
			report.Table{Header: lines[0], Rows: lines[1:]})
	}
	return section
}

func (s *Summary) planSection() report.Section {
	data := [][]string{{"data set", "name", "rows", "features"}}
	for i, d := range s.Study.Data {
		data = append(data, []string{strconv.Itoa(i + 1), d.Name, strconv.Itoa(d.Rows), strconv.Itoa(d.Features)})
	}
	var lines []string
	for _, a := range s.Study.Axes {
		lines = append(lines, "--vary "+a.String())
	}
	if h := s.Study.Halving; h != nil {
		lines = append(lines, "--halving "+h.String())
	}
	blocks := []report.Block{wideTable("", data), report.Code{Title: "Varied", Text: strings.Join(lines, "\n")}}
	if len(s.Best) > 0 {
		settings, values := [][]string{{"setting", "value"}}, s.Study.Trial(s.Best[0].Trial, s.Best[0].Rung)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			settings = append(settings, []string{name, values[name]})
		}
		blocks = append(blocks, report.Table{Title: "All settings of the best trial", Header: settings[0], Rows: settings[1:]})
	}
	return report.Section{Title: "The study", Blocks: blocks}
}
