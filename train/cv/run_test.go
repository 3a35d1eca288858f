package cv_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

// generated makes uniform columns, and a class that says whether the first is above a half.
func generated(t testing.TB, rows, columns int) *table.Table {
	random := rand.New(rand.NewPCG(1, 2))
	values, classes := make([][]float32, rows), make([]string, rows)
	for i := range values {
		for range columns {
			values[i] = append(values[i], random.Float32())
		}
		classes[i] = strconv.FormatBool(values[i][0] > 0.5)
	}
	data, err := table.FromRows(nil, values, classes)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func recipe(t testing.TB, values train.Values) train.Recipe {
	r, err := train.NewRecipe(values)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var quick = train.Values{"preset": "paper", "features": "2", "swarm": "40", "evals": "1000"}

// run returns a result without its times.
func run(t testing.TB, s *cv.Splits, values train.Values, o cv.Options) *cv.Result {
	t.Helper()
	result, err := cv.Run(t.Context(), s, recipe(t, values), o)
	if err != nil {
		t.Fatal(err)
	}
	for i := range result.Outcomes {
		result.Outcomes[i].TrainSeconds, result.Outcomes[i].SearchSeconds = 0, 0
	}
	return result
}

func TestResultDependsOnNeitherThreadsNorTheOtherSplits(t *testing.T) {
	s := mustSplit(t, cv.Plan{Folds: 3, Repeats: 2}, generated(t, 120, 5), 1)
	one := run(t, s, quick, cv.Options{Options: train.Options{Threads: 1}})
	if many := run(t, s, quick, cv.Options{Options: train.Options{Threads: 4}}); !reflect.DeepEqual(one, many) {
		t.Errorf("one thread gives %+v, four give %+v", one, many)
	}
	if alone := run(t, s, quick, cv.Options{Only: []int{4}}); !reflect.DeepEqual(alone.Outcomes, one.Outcomes[4:5]) {
		t.Errorf("alone the split gives %+v, among the others %+v", alone.Outcomes, one.Outcomes[4])
	}
	mean := metrics.SpreadOf(one.Test("", metrics.Accuracy)).Mean
	if pooled := one.Confusion.Scores().Accuracy; mean < 0.85 || math.Abs(mean-pooled) > 1e-12 {
		t.Errorf("mean accuracy is %v, and pooled %v", mean, pooled)
	}
}

// Among 600 columns of noise, the best two on all the rows would score about 70% in any split.
func TestShuffledLabelsScoreChance(t *testing.T) {
	sum, shuffles := 0.0, 8
	for seed := range shuffles {
		data := generated(t, 60, 600)
		labels := data.Label.Index
		rand.New(rand.NewPCG(3, uint64(seed))).Shuffle(len(labels), reflect.Swapper(labels))
		sum += run(t, mustSplit(t, cv.Plan{Folds: 5}, data, 1), quick, cv.Options{}).Confusion.Scores().Balanced
	}
	if mean := sum / float64(shuffles); math.Abs(mean-0.5) > 0.07 {
		t.Errorf("shuffled labels score %v", mean)
	}
}

// With any method, the model of a split is the same whatever its test rows hold.
func TestTestRowsNeverReachTheFit(t *testing.T) {
	optimizers, _ := train.Lookup("optimizer")
	for _, optimizer := range optimizers.Choices[1:] {
		values := train.Values{"optimizer": optimizer}
		for name, value := range map[string]string{"features": "2", "evals": "600", "epochs": "5"} {
			if s, _ := train.Lookup(name); slices.Contains(s.Optimizers(), optimizer) {
				values[name] = value
			}
		}
		data := generated(t, 150, 4)
		data.Label.Names = append(data.Label.Names, "unsure")
		for row := 0; row < data.Rows; row += 7 {
			data.Label.Index[row], data.Columns[0].Values[row+1] = 2, table.Missing()
		}
		s := mustSplit(t, cv.Plan{Holdout: 0.4, Ordered: true}, data, 1)
		model := func() string {
			var text strings.Builder
			run(t, s, values, cv.Options{Each: func(s *cv.Scored) error { return s.Fit.Model.Write(&text) }})
			return text.String()
		}
		before := model()
		_, test := s.Rows(0)
		for _, row := range test {
			data.Label.Index[row] = 2
			for j := range data.Columns {
				data.Columns[j].Values[row] = float32(1000*j) - 7*float32(row)
			}
		}
		if model() != before {
			t.Errorf("--optimizer %s: the test rows changed the model", optimizer)
		}
	}
}

func TestSplitWithOneTrainingClassPredictsIt(t *testing.T) {
	data := generated(t, 12, 2)
	data.Label = table.NewLabels("y", strings.Split("aaaaaaaaaaab", ""))
	result := run(t, mustSplit(t, cv.Plan{Folds: 3}, data, 1), quick, cv.Options{})
	if result.Confusion.Counts[1][0] != 1 || len(result.Outcomes) != 3 || !strings.Contains(strings.Join(result.Notes, "\n"), `every training row has the class "a"`) {
		t.Errorf("got %+v, %+v", result, result.Confusion)
	}
	data.Label = table.NewLabels("y", slices.Repeat([]string{"a"}, 12))
	if _, err := cv.Run(t.Context(), mustSplit(t, cv.Plan{Folds: 3}, data, 1), recipe(t, quick), cv.Options{}); err == nil {
		t.Error("a table of one class was accepted")
	}
}

func TestMajorityRateOfSingleRowsIsTheTables(t *testing.T) {
	data := generated(t, 8, 2)
	data.Label = table.NewLabels("y", strings.Split("aaaaaabb", ""))
	if got := run(t, mustSplit(t, cv.Plan{Folds: 8}, data, 1), quick, cv.Options{}).Summary().Majority; got != 0.75 {
		t.Errorf("got %v", got)
	}
}

func TestCancelledRunKeepsOnlyFinishedSplits(t *testing.T) {
	s := mustSplit(t, cv.Plan{Folds: 10}, generated(t, 100, 3), 1)
	ctx, cancel := context.WithCancel(t.Context())
	result, err := cv.Run(ctx, s, recipe(t, quick), cv.Options{Options: train.Options{Threads: 1}, Each: func(s *cv.Scored) error {
		if s.Split == 2 {
			cancel()
		}
		return nil
	}})
	if !errors.Is(err, context.Canceled) || len(result.Outcomes) != 3 {
		t.Errorf("got %v, %+v", err, result)
	}
}
