package relax

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/relax/design"
)

// paperOffline is the offline algorithm in float64, for two inputs and three classes.
func paperOffline(x [][]float32, places []int, v [4]float64, epochs int, margin float64, rate func(j int) float64) [4]float64 {
	dot := func(a, b [4]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] }
	for j := range epochs {
		var g [4]float64
		violated := 0.0
		for i, row := range x {
			for side, sign := range []float64{1, -1} {
				if threshold := places[i] - 1 + side; threshold >= 0 && threshold < 2 {
					b := [4]float64{sign * float64(row[0]), sign * float64(row[1])}
					if b[2+threshold] = -sign; dot(v, b) <= margin {
						violated, g = violated+1, [4]float64{g[0] + b[0], g[1] + b[1], g[2] + b[2], g[3] + b[3]}
					}
				}
			}
		}
		step := rate(j) * (dot(v, g) - margin*violated) / dot(g, g)
		for k := range v {
			v[k] -= step * g[k]
		}
	}
	return v
}

func TestOfflineFollowsTheRuleAndItsSchedule(t *testing.T) {
	const rows, epochs = 1100, 4
	r, order := rand.New(rand.NewPCG(1, 2)), []int{2, 0, 1}
	x, places, labels := make([][]float32, rows), make([]int, rows), make([]string, rows)
	for i := range x {
		places[i] = r.IntN(3)
		x[i], labels[i] = []float32{r.Float32() + 0.5*float32(places[i]), r.Float32()}, strconv.Itoa(order[places[i]])
	}
	data, err := table.FromRows(nil, x, labels)
	if err != nil {
		t.Fatal(err)
	}
	d, err := design.New(&prep.Data{Table: data}, design.Spec{Degree: 1, Scale: design.Raw}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for schedule, power := range map[Schedule]float64{Constant: 0, Root: 0.5, Inverse: 1} {
		start := Neuron{order, []float32{-0.3, 0.7}, []float32{-0.2, 0.4}}
		task := &Task{Learners: []Learner{{Neuron: start, Rate: 2}, {Neuron: start, Rate: 0.5, Margin: 1}}, Epochs: epochs, Schedule: schedule}
		if err := (Trainer{Design: d}).Run(context.Background(), task); err != nil {
			t.Fatal(err)
		}
		for i, l := range task.Learners {
			want := paperOffline(x, places, [4]float64{-0.3, 0.7, -0.2, 0.4}, epochs, float64(l.Margin), func(j int) float64 { return float64(l.Rate) / math.Pow(1+float64(j)/10, power) })
			for k, got := range slices.Concat(task.Outcomes[i].Weights, task.Outcomes[i].Thresholds) {
				if math.Abs(float64(got)-want[k]) > 1e-4 {
					t.Errorf("%s, learner %d: v[%d] is %v, want %v", schedule, i, k, got, want[k])
				}
			}
		}
	}
}

func TestBestCutsGainAsMuchAsAny(t *testing.T) {
	const bins, intervals = 7, 3
	rapid.Check(t, func(t *rapid.T) {
		gains := rapid.SliceOfN(rapid.Int32Range(0, 3), bins*intervals, bins*intervals).Draw(t, "gains")
		total := func(first, second int) (sum int32) {
			for b := range bins {
				interval := 0
				if b >= second {
					interval = 2
				} else if b >= first {
					interval = 1
				}
				sum += gains[b*intervals+interval]
			}
			return sum
		}
		cuts := bestCuts(gains, intervals)
		for second := range bins + 1 {
			for first := range second + 1 {
				if total(first, second) > total(int(cuts[0]), int(cuts[1])) || cuts[0] > cuts[1] {
					t.Fatalf("%d and %d beat %v", first, second, cuts)
				}
			}
		}
	})
}
