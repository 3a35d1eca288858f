package cv

import (
	"fmt"
	"slices"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/prep"
)

// Part is one split, ready to be fitted. Recipes that use the same Part share its preparation.
type Part struct {
	Split int
	Data  *prep.Data
	Test  []int32
}

// Part makes a split.
func (s *Splits) Part(split int) *Part {
	training, test := s.Rows(split)
	return &Part{split, &prep.Data{Table: s.Table, Rows: training}, test}
}

// Job is the fit of a recipe to the training rows. Its seed is the recipe's plus the split's number.
func (p *Part) Job(r train.Recipe) train.Job {
	r.Seed = int((int64(r.Seed) + int64(p.Split)) % (1 << 53))
	return train.Job{Data: p.Data, Recipe: r}
}

// Outcome is how a fit did on its split.
type Outcome struct {
	// Split counts from 0.
	Split     int `json:"split"`
	TrainRows int `json:"train_rows"`
	TestRows  int `json:"test_rows"`
	// Stages is in the order in which they are made. The last is the circuit.
	Stages []Stage `json:"stages"`
	// ClassError is the circuit's mean absolute error in steps along the model's order of the
	// classes. It is nil for a model without one.
	ClassError    *float64     `json:"class_error,omitempty"`
	MSE           float64      `json:"mse"`
	Cost          circuit.Cost `json:"cost"`
	TrainSeconds  float64      `json:"train_seconds"`
	SearchSeconds float64      `json:"search_seconds"`
	// Kernels names the instruction set or device that ran the search.
	Kernels string   `json:"kernels"`
	Notes   []string `json:"notes,omitempty"`
}

// Stage holds the scores of one stage of a model.
type Stage struct {
	Name string         `json:"name"`
	Test metrics.Scores `json:"test"`
	// Train is nil unless [Scoring] asked for it.
	Train *metrics.Scores `json:"train,omitempty"`
}

// Test returns the circuit's scores on the test rows.
func (o *Outcome) Test() metrics.Scores { return o.Stages[len(o.Stages)-1].Test }

// Scored is an outcome with all that led to it.
type Scored struct {
	Outcome
	Fit *train.Result
	// Rows lists the test rows, and Predicted holds for each stage their classes in the table's label.
	Rows, TrainingRows []int32
	Predicted          [][]int32
}

// Scoring says what to measure. The zero value scores every stage on the test rows.
type Scoring struct {
	CircuitOnly bool
	// Training also scores the training rows.
	Training bool
}

// Score takes what [train.FitAll] gave for the part's Job, error included, and tests the model.
//
// Training rows of a single class cannot be fitted. Such a split predicts that class, and says so.
func (p *Part) Score(fit *train.Result, err error, set kernels.Set, what Scoring) (*Scored, error) {
	t := p.Data.Table
	if only := slices.Index(p.Data.Counts(), p.Data.Len()); err != nil && only >= 0 && p.testsAnother(only) {
		fit, err = constantFit(t, only), nil
	}
	if err != nil {
		return nil, err
	}
	m := fit.Model
	s := &Scored{Fit: fit, Rows: p.Test, TrainingRows: p.Data.Rows, Outcome: Outcome{
		Split: p.Split, TrainRows: p.Data.Len(), TestRows: len(p.Test), MSE: fit.MSE, Cost: m.Circuit.Cost(),
		TrainSeconds: fit.TrainTime.Seconds(), SearchSeconds: fit.SearchTime.Seconds(), Kernels: fit.Kernels, Notes: fit.Notes,
	}}
	stages, truth := m.Stages(), table.Gather(nil, t.Label.Index, p.Test)
	if what.CircuitOnly {
		stages = stages[len(stages)-1:]
	}
	for _, name := range stages {
		o := models.PredictOptions{Stage: name, Kernels: set}
		predicted, err := predict(m, t, p.Test, o)
		if err != nil {
			return nil, err
		}
		confusion := metrics.New(t.Label.Names, truth, predicted)
		stage := Stage{Name: name, Test: confusion.Scores()}
		if ordered, ok := m.Neuron.(interface{ ClassOrder() []int }); ok && name == models.StageCircuit {
			s.ClassError = new(confusion.ClassError(ordered.ClassOrder()))
		}
		if what.Training {
			fitted, err := predict(m, t, p.Data.Rows, o)
			if err != nil {
				return nil, err
			}
			stage.Train = new(metrics.New(t.Label.Names, p.Data.Labels(), fitted).Scores())
		}
		s.Stages, s.Predicted = append(s.Stages, stage), append(s.Predicted, predicted)
	}
	return s, nil
}

// testsAnother says whether the table has a second class, so that the split is at fault and not the data.
func (p *Part) testsAnother(class int) bool {
	return slices.ContainsFunc(p.Data.Table.Label.Index, func(k int32) bool { return int(k) != class })
}

func constantFit(t *table.Table, class int) *train.Result {
	return &train.Result{
		Model: &models.Model{Label: t.Label.Name, Columns: t.Source, Circuit: &circuit.Circuit{Classes: t.Label.Names, Decision: circuit.RuleList, Default: class}},
		Notes: []string{fmt.Sprintf("every training row has the class %s, so that is the prediction", table.Quote(t.Label.Names[class]))},
	}
}

// predict returns the class of some rows, as an index into the table's label. It copies only the
// columns that the stage reads, a block of rows at a time.
func predict(m *models.Model, t *table.Table, rows []int32, o models.PredictOptions) ([]int32, error) {
	const blockRows = 1 << 15
	fields, err := m.Fields(o.Stage)
	if err != nil {
		return nil, err
	}
	read := make(map[string]bool, len(fields))
	for _, f := range fields {
		read[f.Name] = true
	}
	source := slices.DeleteFunc(slices.Clone(t.Columns), func(c table.Column) bool { return !read[c.Name] })
	block := &table.Table{Columns: slices.Clone(source)}
	for j := range block.Columns {
		block.Columns[j].Values = nil
	}
	classes, out := table.NewFinder(t.Label.Names).FindAll(m.Classes()), make([]int32, 0, len(rows))
	for some := range slices.Chunk(rows, blockRows) {
		block.Rows = len(some)
		for j := range source {
			block.Columns[j].Values = table.Gather(block.Columns[j].Values, source[j].Values, some)
		}
		predicted, err := m.Predict(block, o)
		if err != nil {
			return nil, err
		}
		for _, class := range predicted {
			out = append(out, int32(classes[class]))
		}
	}
	return out, nil
}
