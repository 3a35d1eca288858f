package train

import (
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/relax/design"
)

// MTNSettings is the part of [Recipe] for multithreshold neurons.
type MTNSettings struct {
	Order      string  `setting:"order" default:"auto" paper:"alphabetical" help:"order of the classes along the weighted sum: auto learns it; or alphabetical, or a list such as low,mid,high"`
	Degree     int     `setting:"degree" default:"1" range:"1..16" help:"weigh the products of up to this many inputs"`
	Neurons    int     `setting:"neurons" default:"1" words:"auto" range:"1..1024" help:"more than 1 makes a layer of neurons that vote; auto is 16, or more for many classes"`
	Thresholds int     `setting:"thresholds" default:"auto" words:"auto" range:"1..255" help:"most thresholds of a neuron in a layer, or of one that alternates"`
	Alternate  bool    `setting:"alternate" default:"false" help:"for two classes: the binary-valued neuron, whose output changes at each of several thresholds"`
	Schedule   string  `setting:"schedule" default:"constant" choices:"constant,sqrt,inverse" help:"how the relaxation rate falls with the count of corrections"`
	Margin     float64 `setting:"margin" default:"auto" paper:"0" words:"auto" range:"0..1e6" help:"how far inside its interval relaxation wants each row; auto tries several"`
	Reach      float64 `setting:"reach" default:"auto" paper:"all" words:"auto,all" range:"1e-6..1e15" help:"relaxation passes over a row that misses its margin by more; auto tries several"`
	Scale      string  `setting:"scale" default:"whiten" paper:"none" choices:"whiten,standard,none" help:"what is done to the inputs before relaxation"`
	Iterate    string  `setting:"iterate" default:"best" paper:"last" choices:"best,last" help:"end with the best of the iterates and their running means, or with the last iterate"`
	Restarts   int     `setting:"restarts" default:"auto" paper:"1" words:"auto" range:"1..4096" help:"how many learners relax side by side; the one with the fewest errors wins"`
}

// paperRate is the relaxation rate of the paper's experiments, and the largest that converges.
const paperRate = 2

// maxLayerThresholds limits the thresholds of all the neurons in a layer.
const maxLayerThresholds = 1 << 14

func init() {
	for rank, name := range []string{"online", "offline"} {
		methods = append(methods, method{
			model: "mtn", optimizer: name, rank: rank, paper: true,
			settings: []string{"epochs", "rate", "order", "degree", "neurons", "thresholds", "alternate", "schedule", "margin", "reach", "scale", "iterate", "restarts"},
			check:    checkMTN, together: design.MaxMembers,
			fitTogether: func(ctx context.Context, fs []*fitting) { fitMTNs(ctx, fs, nil) },
			fit: func(ctx context.Context, f *fitting) error {
				fitMTNs(ctx, []*fitting{f}, nil)
				return f.err
			},
		})
	}
}

func checkMTN(r Recipe) error {
	if r.Rate > paperRate {
		return settingErrorf("--rate is %v, but relaxation diverges above %d", r.Rate, paperRate)
	}
	if r.Alternate && r.Neurons != 1 {
		return settingErrorf("--alternate makes a single neuron, and --neurons a layer; choose one")
	}
	if r.Neurons > 0 && r.Neurons*r.Thresholds > maxLayerThresholds {
		return settingErrorf("%d neurons with %d thresholds each make %d; the limit is %d", r.Neurons, r.Thresholds, r.Neurons*r.Thresholds, maxLayerThresholds)
	}
	_, err := r.listedOrder()
	return err
}

// listedOrder returns the classes that --order names, or nil if it is a word.
func (r Recipe) listedOrder() ([]string, error) {
	if r.Order == "auto" || r.Order == "alphabetical" {
		return nil, nil
	}
	lines, err := csv.NewReader(strings.NewReader(r.Order)).ReadAll()
	if err != nil || len(lines) != 1 || len(lines[0]) < 2 {
		return nil, settingErrorf(`--order is %q, but must be auto, alphabetical or a list of the classes such as low,mid,"high, or more"`, r.Order)
	}
	return lines[0], nil
}

// orderText spells an order of classes as --order takes it.
func orderText(names []string, order []int) string {
	var text strings.Builder
	record, writer := make([]string, len(order)), csv.NewWriter(&text)
	for i, class := range order {
		record[i] = names[class]
	}
	_ = writer.WriteAll([][]string{record}) // a Builder cannot fail
	return strings.TrimSuffix(text.String(), "\n")
}

// givenOrder returns the recipe's order of the table's classes, or nil if that is to be learnt.
func (f *fitting) givenOrder() (order []int, err error) {
	names := f.data.Table.Label.Names
	listed, err := f.Recipe.listedOrder()
	if err != nil || f.Recipe.Order == "auto" {
		return nil, err
	} else if listed == nil {
		listed = slices.Sorted(slices.Values(names))
	}
	for _, name := range listed {
		class := slices.Index(names, name)
		if class < 0 {
			class = slices.Index(names, strings.TrimSpace(name))
		}
		if class < 0 {
			return nil, fmt.Errorf("--order names %s, which is not a class; the classes are %s", table.Quote(name), table.List(names, 20))
		} else if slices.Contains(order, class) {
			return nil, settingErrorf("--order names %s twice", table.Quote(name))
		}
		order = append(order, class)
	}
	for class, count := range f.data.Counts() {
		if count > 0 && !slices.Contains(order, class) {
			return nil, fmt.Errorf("--order leaves out the class %s; it must list them all: %s", table.Quote(names[class]), table.List(names, 20))
		}
	}
	return order, nil
}
