package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/design"
)

// mtnJob is the training of one multithreshold model.
type mtnJob struct {
	*fitting
	trainer relax.Trainer
	// member is the number of its training set in the trainer's design.
	member int
	// order is the model's order of the classes. ranked is that without the classes that have no training row.
	order, ranked []int
	// A single ordered neuron has tasks, which run with those of other jobs. The other kinds get their model at once.
	tasks []*relax.Task
	model *mtn.Model
}

// streamKey is equal for jobs that can learn from one stream of rows. It holds either their
// training rows, or the table that those are taken from.
type streamKey struct {
	spec  design.Spec
	data  *prep.Data
	table *table.Table
}

// fitMTNs fits the jobs, one stream at a time. A nil summer leaves the offline epochs to the CPU.
func fitMTNs(ctx context.Context, fs []*fitting, summer relax.NewSummer) {
	var keys []streamKey
	groups, plain := map[streamKey][]*mtnJob{}, map[*table.Table]bool{}
	for _, f := range fs {
		j := &mtnJob{fitting: f}
		if j.order, f.err = f.givenOrder(); f.err != nil {
			continue
		}
		key := streamKey{spec: j.streamSpec(), data: f.data}
		if t := f.data.Table; key.spec.Scale == design.Raw && design.CanShare(f.data) {
			if _, known := plain[t]; !known {
				plain[t] = design.Plain(t)
			}
			if plain[t] {
				key.data, key.table = nil, t
			}
		}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], j)
	}
	for _, key := range keys {
		if err := fitStream(ctx, key, groups[key], summer); err != nil {
			for _, j := range groups[key] {
				j.err = err
			}
		}
	}
}

// streamSpec fills in the settings that do not depend on the rows, and says what stream the job needs.
func (j *mtnJob) streamSpec() design.Spec {
	r := &j.Recipe
	if r.Restarts == Auto {
		r.Restarts = tensor.Lanes
	}
	if r.Rate == Auto && r.Preset == Paper {
		r.Rate = paperRate
	}
	if r.Neurons == 1 && r.Thresholds != Auto && r.Thresholds != len(j.presentClasses())-1 {
		r.Alternate = true
	}
	// Whitening would hide the whole-number directions that an alternating neuron looks for, and a
	// layer's gradient needs scaled inputs.
	if r.Alternate || r.Neurons != 1 && r.Scale == string(design.Raw) {
		r.Scale = string(design.Standard)
	}
	return design.Spec{Degree: r.Degree, Scale: design.Scale(r.Scale), Online: r.Optimizer == "online", Kernels: j.options.Kernels}
}

// fitStream fits jobs whose learners share a stream, and so can share lanes.
func fitStream(ctx context.Context, key streamKey, jobs []*mtnJob, summer relax.NewSummer) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	trainer := relax.Trainer{Workers: jobs[0].workers, Summer: summer}
	if key.data != nil {
		trainer.Design, err = design.New(key.data, key.spec, trainer.Workers)
	} else {
		sets := make([]*prep.Data, len(jobs))
		for i, j := range jobs {
			j.member, sets[i] = i, j.data
		}
		trainer.Design, err = design.Shared(sets, key.spec, trainer.Workers)
	}
	if err != nil {
		return err
	}
	start := time.Now()
	var tasks []*relax.Task
	for _, j := range jobs {
		if j.trainer = trainer; j.err == nil {
			j.err = j.begin(ctx)
			tasks = append(tasks, j.tasks...)
		}
	}
	if err := trainer.Run(ctx, tasks...); err != nil {
		return err
	}
	each := time.Since(start) / time.Duration(len(jobs))
	columns := make([][]float32, len(jobs[0].data.Table.Columns))
	for _, j := range jobs {
		rows := thinned(j.data.Rows)
		for i, c := range j.data.Table.Columns {
			columns[i] = table.Gather(columns[i], c.Values, rows)
		}
		if j.SearchTime += each; j.err == nil {
			j.err = j.conclude(ctx, columns, table.Gather(nil, j.data.Table.Label.Index, rows))
		}
	}
	return nil
}

// thinned returns the rows of a split, or an even sample of them if copying them all would cost much memory.
func thinned(rows []int32) []int32 {
	const most = 1 << 17
	if len(rows) <= most {
		return rows
	}
	sample := make([]int32, most)
	for i := range sample {
		sample[i] = rows[int64(i)*int64(len(rows))/most]
	}
	return sample
}

// begin settles the class order, and then trains the model or makes its tasks.
func (j *mtnJob) begin(ctx context.Context) (err error) {
	switch err = j.settleOrder(ctx); {
	case err != nil:
	case j.Recipe.Alternate:
		j.model, err = j.fitAlternating(ctx)
	case j.Recipe.Neurons != 1:
		j.model, err = j.fitLayer(ctx)
	default:
		j.planNeuron()
	}
	return err
}

// conclude makes the result of what the learners came to. The columns and labels are of training rows.
func (j *mtnJob) conclude(ctx context.Context, columns [][]float32, labels []int32) error {
	d := j.trainer.Design
	if j.model == nil {
		best := j.winner(1, j.tasks...)
		if best.Wrong > 0 && j.Recipe.Iterate == "best" && d.Scale != design.Raw {
			best.Neuron = j.trainer.Settle(ctx, best.Neuron)
		}
		j.model = j.single(best.Neuron)
	}
	j.model.Basis, j.model.Order = d.Basis(j.data, columns, !j.options.ScoreOnly), j.order
	err := j.lower(j.model, columns, labels)
	switch {
	case j.MSE == 0 || j.Notes != nil || ctx.Err() != nil || j.Recipe.Neurons != 1:
	case j.Recipe.Alternate:
		j.Notes = append(j.Notes, "the search stopped at its budget without separating the classes; more --restarts or --thresholds may help")
	default:
		j.Notes = append(j.Notes, fmt.Sprintf("relaxation stopped at its budget (--epochs %d) without separating the classes", j.Recipe.Epochs))
	}
	return err
}

// single returns the model of one neuron, without its basis.
func (j *mtnJob) single(n relax.Neuron) *mtn.Model {
	neuron := j.trainer.Design.Neuron(n.Weights, n.Thresholds)
	slices.Sort(neuron.Thresholds) // the output counts them, whatever their order
	return &mtn.Model{Neurons: []mtn.Neuron{neuron}, Classes: n.Order}
}

// lower sets the result's model and its error. The model has an input for each column of the table.
func (j *mtnJob) lower(model *mtn.Model, all [][]float32, labels []int32) error {
	t := j.data.Table
	var columns [][]float32
	for _, column := range model.Compact() {
		columns = append(columns, all[column])
	}
	for _, n := range model.Neurons {
		if slices.ContainsFunc(slices.Concat(n.Weights, n.Thresholds), func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }) {
			return errors.New("the weights overflowed; lower --degree or --margin")
		}
	}
	lowered := model.Lower(j.options.Kernels, t.Label.Names, columns, labels)
	j.Model.Neuron, j.Model.Circuit = model, lowered.Circuit
	if lowered.Changed > 0 {
		j.Notes = append(j.Notes, fmt.Sprintf("a sum of 64 bits is too narrow for this neuron, so its circuit gives another class on %.2g%% of the training rows; lower --degree", 100*lowered.Changed))
	}
	// T and O are the places of the true and the predicted class, on a scale from 0 to 1.
	place := make([]float64, len(t.Label.Names))
	for rank, class := range j.ranked {
		place[class] = float64(rank) / float64(len(j.ranked)-1)
	}
	for row, class := range lowered.Classes {
		off := place[class] - place[labels[row]]
		j.MSE += float64(off * off)
	}
	j.MSE /= float64(2 * len(labels))
	return nil
}
