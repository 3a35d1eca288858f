// Package grow is the default trainer. It grows hard dendrites, so what it trains is the circuit.
//
// A vote minimises log loss plus a ridge on the weights and a price for each literal. Rounds of
// search add dendrites, refit the weights and revise each dendrite's literals against what the
// others leave unexplained. Cross-validation picks the ridge and the price, and with them the size.
// On a small table the final circuit is fitted to a smoother teacher rather than to the labels.
//
// It may import tensor, kernels, circuit, train/prep and train/team.
package grow

import (
	"context"
	"math/rand/v2"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/team"
)

// Config says what to grow. Its zero value asks for the most accurate vote.
type Config struct {
	Seed    uint64
	Kernels kernels.Set
	Team    *team.Team
	// Report, if set, is told the Brier score of the held-out rows after each round of the search
	// for the penalty.
	Report func(brier float64)
}

// Result is a grown circuit.
type Result struct {
	// Circuit is not simplified.
	Circuit *circuit.Circuit
	// Neuron is the circuit before its weights were rounded to small integers.
	Neuron *circuit.Circuit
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
}

// Fit grows a circuit on data that has at least two classes. When ctx is cancelled it returns the
// best circuit so far.
func Fit(ctx context.Context, data *prep.Data, config Config) (Result, error) {
	j := newJob(ctx, data, config)
	source, worth := j.deal(1 << 17).part(0)
	r := j.newRows(len(source))
	r.read(source, worth)
	p := r.newPanel(int(wantedHeld))
	best := p.walk()
	var v *vote
	power := 1.0
	if r.count <= int(teachRows) {
		v = p.newTeacher(best).lesson()
		v.study(best.ridge)
	} else {
		v, power = p.members[0], best.power
		v.aim(nil)
		v.load(best.merged())
		if len(p.members) > 1 {
			for _, share := range []float64{0.06, 0.16, 0.4} {
				v.price = best.price * share
				v.refit(nil)
				v.revise(0)
			}
		}
		v.penalty = best.penalty
		for range int(finalRounds) {
			v.round(r.births())
		}
	}
	v.refit(nil)
	v.refit(nil)
	neuron := j.lowerVote(v.dendrites, neuronStep, power)
	step := v.roundWeights()
	return Result{Circuit: j.lowerVote(v.dendrites, step, power), Neuron: neuron}, nil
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
		j.tallies = append(j.tallies, newTally(shardRows))
	}
	j.features = j.newFeatures()
	return j
}

func (j *job) stopped() bool { return j.ctx.Err() != nil }

func (j *job) newRandom(place int) *rand.Rand {
	return rand.New(rand.NewPCG(j.Seed, kernels.Key(j.Seed, place)))
}

func (j *job) report(brier float64) {
	if j.Report != nil {
		j.Report(brier)
	}
}
