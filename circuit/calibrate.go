package circuit

import "github.com/dendra/dendra/kernels"

// Calibration is what showing and exporting a circuit need to know of its training rows.
type Calibration struct {
	Rows int `json:"rows"`
}

// Calibrate records how the circuit meets its training rows. Call it last, after Simplify. The
// columns match [Circuit.Fields].
func (c *Circuit) Calibrate(_ kernels.Set, _ [][]float32, labels []int32) {
	c.Calibration = &Calibration{Rows: len(labels)}
}

func (c *Circuit) checkCalibration() error { return nil }
