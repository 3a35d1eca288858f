package train

import (
	"errors"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/metrics"
)

// Stage is how one stage of a model does on some rows.
type Stage struct {
	Name string
	*metrics.Confusion
}

// Evaluate scores a model's stages on a labelled table. The last is the circuit. An earlier stage is
// left out if the table lacks a column that only it reads.
func Evaluate(m *models.Model, t *table.Table, set kernels.Set) ([]Stage, error) {
	truth, err := m.Truth(t)
	if err != nil {
		return nil, err
	}
	var stages []Stage
	for _, name := range m.Stages() {
		predicted, err := m.Predict(t, models.PredictOptions{Stage: name, Kernels: set})
		if errors.As(err, new(*table.MissingError)) && name != models.StageCircuit {
			continue
		} else if err != nil {
			return nil, err
		}
		stages = append(stages, Stage{name, metrics.New(m.Classes(), truth, predicted)})
	}
	return stages, nil
}
