// Package grow is the default trainer. It grows hard dendrites, so what it trains is the circuit.
//
// A vote minimises log loss plus a ridge on the weights and a price for each literal. Rounds of
// search add dendrites, refit the weights and revise each dendrite's literals against what the
// others leave unexplained. Cross-validation picks the ridge and the price, and with them the size.
// On a small table the final circuit is fitted to a smoother teacher rather than to the labels.
//
// It may import tensor, kernels, circuit and train/prep.
package grow

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
)

// A part of the table, which is all that is in memory at once, has at most this many rows, class
// scores and values.
const partRows, partScores, partCells = 1 << 17, 1 << 22, 1 << 26

// MaxClasses is the most classes that the training rows may have.
const MaxClasses = 256

// Config says what to grow. Its zero value asks for the most accurate vote.
type Config struct {
	// Rules asks for a rule list in place of a vote.
	Rules  bool
	Limits Limits
	// ClassWeights, if not nil, says for each of the table's labels how much one of its rows counts.
	ClassWeights []float64
	// Goal places the boundaries between the classes.
	Goal Goal
	// Positive is the label whose recall counts. If FixPositive is set it is also the one that the
	// rules detect, where there are two classes.
	Positive    int
	FixPositive bool
	// FalseAlarms is the share of the other rows that the goal Recall may call positive.
	FalseAlarms float64

	Seed    uint64
	Kernels kernels.Set
	Team    *team.Team
	// Progress, if set, is told roughly what share of the work is done.
	Progress func(done float64)
}

// Result is a grown circuit.
type Result struct {
	// Circuit is not simplified.
	Circuit *circuit.Circuit
	// Neuron is the circuit before its weights were rounded to small integers. A rule list has none
	// to round.
	Neuron *circuit.Circuit
	// Brier is the Brier score of the circuit on training rows, and Path that of the held-out rows at
	// each penalty that was tried.
	Brier float64
	Path  []float64
}

// The places that key the random streams. A panel's members take those from placeMember on.
const (
	placeFolds = iota
	placeInvent
	placeStudent
	placeList
	placeMember
)

// A job is what all stages of one fit share. Its classes are those that have training rows.
type job struct {
	Config
	ctx      context.Context
	data     *prep.Data
	features []feature
	classes  int
	// classOf maps the table's labels to classes, or to −1, and labelOf maps them back.
	classOf, labelOf []int
	classWeights     []float64
	// members lists each class's rows of the table.
	members [][]int32
	tallies []*tally // one for each worker
	result  Result
}

// Fit grows a circuit on data that has at least two classes. When ctx is cancelled it returns the
// best circuit so far, which is within the limits too.
func Fit(ctx context.Context, data *prep.Data, config Config) (Result, error) {
	j := newJob(ctx, data, config)
	if j.classes > MaxClasses {
		return Result{}, fmt.Errorf("the label %s has %d classes, and the limit is %d", table.Quote(data.Table.Label.Name), j.classes, MaxClasses)
	}
	j.features = j.newFeatures()
	parts := j.deal(max(shardRows, min(partRows, partScores/j.classes, partCells/max(len(j.features), 1))))
	source, worth := parts.part(0)
	r := j.newRows(len(source))
	r.read(source, worth)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	f := r.firstFit()
	if j.Rules {
		f.finishList()
	} else {
		f.finishVote(parts)
	}
	return j.result, nil
}

func newJob(ctx context.Context, data *prep.Data, config Config) *job {
	j := &job{Config: config, ctx: ctx, data: data}
	for label, count := range data.Counts() {
		j.classOf = append(j.classOf, -1)
		if count > 0 {
			j.classOf[label] = j.classes
			j.classes++
			j.labelOf, j.members = append(j.labelOf, label), append(j.members, make([]int32, 0, count))
			j.classWeights = append(j.classWeights, 1)
			if j.ClassWeights != nil {
				j.classWeights[j.classes-1] = j.ClassWeights[label]
			}
		}
	}
	for i, label := range data.Labels() {
		row, class := int32(i), j.classOf[label]
		if data.Rows != nil {
			row = data.Rows[i]
		}
		j.members[class] = append(j.members[class], row)
	}
	for range j.Team.Size() {
		j.tallies = append(j.tallies, newTally())
	}
	return j
}

func (j *job) stopped() bool { return j.ctx.Err() != nil }

func (j *job) newRandom(place int) *rand.Rand {
	return rand.New(rand.NewPCG(j.Seed, kernels.Key(j.Seed, place)))
}

func (j *job) progress(done float64) {
	if j.Progress != nil {
		j.Progress(done)
	}
}
