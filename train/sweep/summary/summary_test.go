package summary

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/sweep"
	"github.com/dendra/dendra/train/sweep/store"
)

func TestFrontierHoldsExactlyTheUnbeaten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &Summary{Study: &sweep.Study{}}
		var all []store.Result
		for trial, x := range rapid.SliceOf(rapid.IntRange(0, 63)).Draw(t, "points") {
			all = append(all, store.Result{Trial: trial, Figures: &store.Figures{Score: float64(x % 8), Comparators: float64(x / 8)}})
			s.addToFrontier(all[trial])
		}
		for _, r := range all {
			beaten := slices.ContainsFunc(all, func(o store.Result) bool {
				return o.Score >= r.Score && o.Comparators <= r.Comparators && (o.Score > r.Score || o.Comparators < r.Comparators || o.Trial < r.Trial)
			})
			if slices.ContainsFunc(s.Frontier, func(f Trial) bool { return f.Trial == r.Trial }) == beaten {
				t.Fatalf("trial %d is beaten: %v", r.Trial, beaten)
			}
		}
	})
}

// planted returns a study's results in which the score rises with the dendrites, and with nothing else.
func planted(t *testing.T, trials int) (*sweep.Study, *store.DB) {
	study, err := sweep.Open(t.TempDir(), sweep.Spec{
		Data: []sweep.Source{{Path: "sample:wdbc"}}, Set: train.Values{"optimizer": "cso"}, Trials: &trials,
		Vary: map[string]string{"dendrites": "1..12", "phi": "0..0.3", "positive": "=1+1,<script>"},
	})
	if err != nil {
		t.Fatal(err)
	}
	db, err := study.Results()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	var results []store.Result
	for trial := range trials {
		r, err := train.NewRecipe(study.Trial(trial, 0))
		if err != nil {
			t.Fatal(err)
		}
		score := float64(r.Dendrites) / 12
		results = append(results, store.Result{Trial: trial, Settings: []any{int64(r.Dendrites), r.Phi, r.Positive}, Figures: &store.Figures{Score: score, Comparators: r.Phi}})
	}
	if trials > 0 {
		results[0].Figures, results[0].Error = nil, "@broken <b>"
	}
	if err := db.Add(results); err != nil {
		t.Fatal(err)
	}
	return study, db
}

func TestEffectsFindThePlantedSetting(t *testing.T) {
	study, db := planted(t, 2400)
	s, err := New(study, db, 3)
	if err != nil {
		t.Fatal(err)
	}
	// Pairs of the numbers 1 to 12 leave a variance of 1/4 within them, of 143/12 in all.
	if e := s.Effects[0]; e.Setting != "dendrites" || math.Abs(e.Share-(1-3.0/143)) > 0.002 || s.Effects[1].Share > 0.002 {
		t.Errorf("%+v", s.Effects)
	}
	if l := s.Effects[0].Levels[5]; l.Value != "11..12" || l.Best != 1 || math.Abs(l.Mean-11.5/12) > 0.002 || math.Abs(float64(l.Trials)-400) > 3 {
		t.Errorf("%+v", l)
	}
	if s.Finished != 2400 || s.Failed != 1 || !s.Complete || len(s.Best) != 3 || s.Best[0].Score != 1 || s.Best[0].Comparators > s.Best[1].Comparators {
		t.Errorf("%d finished, %d failed, best %+v", s.Finished, s.Failed, s.Best)
	}
	if n := len(s.sample); n < mostSampled-20 || n > mostSampled+20 {
		t.Errorf("the page would have %d dots", n)
	}
}

func TestTextStaysText(t *testing.T) {
	for _, trials := range []int{0, 1, 2, 20} {
		study, db := planted(t, trials)
		s, err := New(study, db, 20)
		if err != nil {
			t.Fatal(err)
		}
		var page, sheet, text strings.Builder
		if err := errors.Join(s.WriteHTML(&page), WriteCSV(&sheet, study, db), s.WriteText(&text, false)); err != nil {
			t.Fatal(err)
		}
		if html := page.String(); strings.Contains(html, "<script") || strings.Contains(html, "broken <b>") || strings.Contains(html, "NaN") || !strings.Contains(html, "&lt;script&gt;") {
			t.Errorf("the page of %d trials is not sound", trials)
		}
		if csv := sheet.String(); strings.Contains(csv, ",=") || strings.Contains(csv, ",@") || strings.Count(csv, "\n") != trials+1 {
			t.Errorf("the CSV is\n%s", csv)
		}
		if strings.Contains(text.String(), "optimistic") != (trials > 1) {
			t.Errorf("the text is\n%s", &text)
		}
	}
}
