package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train/prep"
)

// mtnRecipe takes settings such as "degree=2 preset=paper".
func mtnRecipe(settings string) Recipe {
	values := Values{"model": "mtn"}
	for _, setting := range strings.Fields(settings) {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	return need(NewRecipe(values))
}

func fitMTN(data *table.Table, settings string) *Result {
	return need(Fit(context.Background(), data, mtnRecipe(settings), Options{Threads: 1}))
}

func balanceScale() *table.Table {
	data, _, err := read.File("sample:balance-scale", read.Options{})
	return need(data, err)
}

// separable draws strongly separable sets: slabs along a random direction, with gaps between them.
// It returns their class names in order too, which is not the alphabetical one.
func separable(seed uint64, rows, columns, classes int) (*table.Table, []string) {
	r := rand.New(rand.NewPCG(seed, 1))
	w, square, names := make([]float64, columns), 0.0, make([]string, classes)
	for j := range w {
		w[j] = r.NormFloat64()
		square += w[j] * w[j]
	}
	for place, k := range r.Perm(classes) {
		names[place] = fmt.Sprintf("c%02d", k)
	}
	x, labels := make([][]float32, rows), make([]string, rows)
	for i := range x {
		point, along := make([]float64, columns), 0.0
		for j := range point {
			point[j] = r.NormFloat64()
			along += point[j] * w[j]
		}
		target := 4 * (float64(i%classes) + 0.1 + 0.8*r.Float64() - float64(classes)/2) / float64(classes)
		for j := range point {
			x[i] = append(x[i], float32(point[j]+w[j]*(target/math.Sqrt(square)-along/square)))
		}
		labels[i] = names[i%classes]
	}
	return need(table.FromRows(nil, x, labels)), names
}

func TestRelaxationSeparatesSeparableSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, names := separable(rapid.Uint64().Draw(t, "data"), rapid.IntRange(30, 400).Draw(t, "rows"), rapid.IntRange(1, 8).Draw(t, "columns"), rapid.IntRange(2, 6).Draw(t, "classes"))
		paper := "preset=paper epochs=200000 order=" + strings.Join(names, ",")
		variant := rapid.SampledFrom([]string{"", paper, paper + " rate=1 margin=0.1", paper + " margin=1 schedule=sqrt", paper + " margin=1 schedule=inverse scale=standard"}).Draw(t, "variant")
		for _, optimizer := range []string{"online", "offline"} {
			r := fitMTN(data, variant+" optimizer="+optimizer)
			if neuron, circuit := stageAccuracy(r, data, 0), stageAccuracy(r, data, 1); neuron != 1 || circuit != 1 || r.MSE != 0 || r.Notes != nil {
				t.Fatalf("%s: neuron %v, circuit %v, notes %q", optimizer, neuron, circuit, r.Notes)
			}
		}
	})
}

func TestBalanceScaleIsLearntExactlyInLogarithms(t *testing.T) {
	plain, logs := balanceScale(), balanceScale()
	for _, c := range logs.Columns {
		for i, x := range c.Values {
			c.Values[i] = float32(math.Log(float64(x)))
		}
	}
	for _, settings := range []string{"", "optimizer=offline", "preset=paper order=L,B,R", "preset=paper order=auto optimizer=offline"} {
		if r := fitMTN(logs, settings); stageAccuracy(r, logs, 1) != 1 || r.Notes != nil || r.Recipe.Order != "L,B,R" {
			t.Errorf("%s: accuracy %v in the order %s, notes %q", settings, stageAccuracy(r, logs, 1), r.Recipe.Order, r.Notes)
		}
		r := fitMTN(plain, settings+" epochs=40")
		if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "stopped at its budget (--epochs 40)") || r.Curve[len(r.Curve)-1].Step != 40 {
			t.Errorf("%s, without logarithms: notes %q, curve %v", settings, r.Notes, r.Curve)
		}
	}
}

func TestOrderOfManyClassesIsLearnt(t *testing.T) {
	data, names := separable(3, 2600, 12, 26)
	r := fitMTN(data, "")
	got := strings.Split(r.Recipe.Order, ",")
	if got[0] != names[0] {
		slices.Reverse(got)
	}
	if !slices.Equal(got, names) || stageAccuracy(r, data, 1) != 1 {
		t.Errorf("order %v with accuracy %v, want %v", got, stageAccuracy(r, data, 1), names)
	}
}

func TestGivenOrderIsKept(t *testing.T) {
	for given, want := range map[string][]int{"R,L,B": {2, 1, 0}, "alphabetical": {0, 1, 2}} {
		m := fitMTN(balanceScale(), "epochs=5 order="+given).Model.Neuron.(*mtn.Model)
		if !slices.Equal(m.ClassOrder(), want) || !slices.Equal(m.Classes, want) {
			t.Errorf("%s gave the order %v and the classes %v", given, m.Order, m.Classes)
		}
	}
}

func TestCapacityGrowsWithDegreeAndNeurons(t *testing.T) {
	data := balanceScale()
	line := stageAccuracy(fitMTN(data, ""), data, 1)
	for _, settings := range []string{"degree=2", "degree=2 optimizer=offline", "neurons=16", "neurons=8 optimizer=offline"} {
		if got := stageAccuracy(fitMTN(data, settings), data, 1); line < 0.9 || line > 0.95 || got < 0.99 {
			t.Errorf("one neuron gets %v, and %s %v", line, settings, got)
		}
	}
}

func TestCircuitThatFallsShortIsOwnedUpTo(t *testing.T) {
	data, _ := separable(2, 500, 2, 8)
	if r := fitMTN(data, "degree=16 epochs=20"); len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "64 bits is too narrow") || r.Model.Validate() != nil {
		t.Errorf("notes %q", r.Notes)
	}
}

func TestAlternatingNeuronSolvesParity(t *testing.T) {
	for _, c := range []struct{ width, mask int }{{2, 3}, {3, 7}, {5, 31}, {8, 255}, {12, 4095}, {9, 0b101100101}} {
		x, labels := make([][]float32, 1<<c.width), make([]string, 1<<c.width)
		for i := range x {
			for j := range c.width {
				x[i] = append(x[i], float32(i>>j&1))
			}
			labels[i] = strconv.Itoa(bits.OnesCount(uint(i&c.mask)) % 2)
		}
		data, used := need(table.FromRows(nil, x, labels)), bits.OnesCount(uint(c.mask))
		for _, settings := range []string{"alternate=true", "preset=paper optimizer=offline thresholds=" + strconv.Itoa(used)} {
			r := fitMTN(data, settings)
			if cost := r.Model.Circuit.Cost(); stageAccuracy(r, data, 1) != 1 || cost.Comparators != used || cost.Inputs != used {
				t.Errorf("%b, %s: accuracy %v at %+v", c.mask, settings, stageAccuracy(r, data, 1), cost)
			}
		}
	}
}

func TestAlternatingNeuronFindsStripes(t *testing.T) {
	data, names := separable(4, 1200, 4, 6)
	sides := make([]string, data.Rows)
	for i, class := range data.Label.Index {
		sides[i] = strconv.Itoa(slices.Index(names, data.Label.Names[class]) % 2)
	}
	data.Label = table.NewLabels("side", sides)
	if r := fitMTN(data, "alternate=true"); stageAccuracy(r, data, 1) != 1 || r.Model.Circuit.Cost().Comparators != 5 {
		t.Errorf("accuracy %v at %+v", stageAccuracy(r, data, 1), r.Model.Circuit.Cost())
	}
}

// threeQuarters returns a random part of the rows.
func threeQuarters(rows int, seed uint64) (part []int32) {
	r := rand.New(rand.NewPCG(seed, 2))
	for row := range rows {
		if r.IntN(4) > 0 {
			part = append(part, int32(row))
		}
	}
	return part
}

// modelFiles fits the jobs together, and returns each one's model file.
func modelFiles(o Options, jobs ...Job) []string {
	files := make([]string, len(jobs))
	need(0, FitAll(context.Background(), len(jobs), func(i int) Job { return jobs[i] }, o, func(i int, r *Result, err error) { files[i] = fileOf(need(r, err)) }))
	return files
}

func TestMTNDoesNotDependOnCompanyThreadsOrKernels(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	data, _ := separable(5, 1500, 5, 4)
	for i := range 100 {
		data.Label.Index[7*i] = int32(i % 4)
	}
	for _, optimizer := range []string{"online", "offline"} {
		var jobs []Job
		for i := range 44 {
			variants := []string{"", "rate=1", "order=auto", "restarts=3 iterate=best margin=1 schedule=sqrt", "scale=whiten", "reach=2 margin=1"}
			settings := "preset=paper " + variants[i%len(variants)]
			if i >= 40 {
				settings = []string{"", "restarts=40", "degree=2", "neurons=3"}[i-40]
			}
			jobs = append(jobs, Job{&prep.Data{Table: data, Rows: threeQuarters(data.Rows, uint64(i/2))}, mtnRecipe(fmt.Sprintf("%s optimizer=%s seed=%d epochs=%d", settings, optimizer, i, 5+i%7))})
		}
		for i, want := range modelFiles(Options{Threads: 1}, jobs...) {
			alone := Options{Threads: 3}
			if kernels.AVX2.Check() == nil {
				alone.Kernels = kernels.AVX2
			}
			if modelFiles(alone, Job{&prep.Data{Table: data, Rows: jobs[i].Data.Rows}, jobs[i].Recipe})[0] != want {
				t.Errorf("%s: job %d differs when it runs alone", optimizer, i)
			}
		}
	}
}

func TestMTNLearnsNothingFromOtherRows(t *testing.T) {
	data, _ := separable(6, 700, 4, 5)
	other, _ := separable(6, 700, 4, 5)
	rows := threeQuarters(data.Rows, 1)
	for row := range int32(data.Rows) {
		if !slices.Contains(rows, row) {
			other.Label.Index[row], other.Columns[row%4].Values[row] = 0, 1000*float32(row)
		}
	}
	for _, settings := range []string{"", "preset=paper", "preset=paper optimizer=offline order=auto", "neurons=4"} {
		r := mtnRecipe(settings + " epochs=9")
		if files := modelFiles(Options{}, Job{&prep.Data{Table: data, Rows: rows}, r}, Job{&prep.Data{Table: other, Rows: rows}, r}); files[0] != files[1] {
			t.Errorf("%q depends on rows that are not for training", settings)
		}
	}
}

func TestMTNTakesAwkwardTables(t *testing.T) {
	data, _ := separable(7, 600, 3, 4)
	x, colours := data.Columns[0].Values, make([]string, data.Rows)
	holes, wild := slices.Clone(x), slices.Clone(x)
	for i := range colours {
		if colours[i] = []string{"red", "green", "blue", ""}[i/7%4]; i%5 == 0 {
			holes[i] = table.Missing()
		}
	}
	wild[3] = 3e38
	data.Columns = append(data.Columns, table.Column{Name: "copy", Values: x}, table.Column{Name: "constant", Values: make([]float32, data.Rows)},
		table.Column{Name: "holes", Values: holes}, table.Column{Name: "wild", Values: wild}, table.Categorical("colour", colours))
	var rows []int32 // one class has no training row
	for row, class := range data.Label.Index {
		if class != 1 {
			rows = append(rows, int32(row))
		}
	}
	for _, settings := range []string{"", "optimizer=offline", "degree=3", "neurons=4", "scale=standard"} {
		need(0, FitAll(context.Background(), 1, func(int) Job { return Job{&prep.Data{Table: data, Rows: rows}, mtnRecipe(settings)} }, Options{}, func(_ int, r *Result, err error) {
			if need(0, cmp.Or(err, r.Model.Validate())); stageAccuracy(r, data, 0) < 0.74 || stageAccuracy(r, data, 1) < 0.74 {
				t.Errorf("%q gets %v, where 0.75 is possible", settings, stageAccuracy(r, data, 1))
			}
		}))
	}
}

func TestMTNStreamsALongTable(t *testing.T) {
	data, _ := separable(8, 400_000, 4, 3)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := fitMTN(data, "")
	runtime.ReadMemStats(&after)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; stageAccuracy(r, data, 1) != 1 || used > 40 {
		t.Errorf("accuracy %v with %d MiB", stageAccuracy(r, data, 1), used)
	}
}

func TestCancelledMTNIsTheBestSoFar(t *testing.T) {
	data := balanceScale()
	for _, settings := range []string{"", "optimizer=offline", "neurons=4"} {
		ctx, cancel := context.WithCancel(context.Background())
		var once sync.Once
		r := need(Fit(ctx, data, mtnRecipe(settings+" epochs=1000000000"), Options{Progress: func(_ int, done float64) {
			if done > 2e-7 {
				once.Do(cancel)
			}
		}}))
		if cancel(); !r.Interrupted || stageAccuracy(r, data, 1) < 0.85 {
			t.Errorf("%q: interrupted %v with accuracy %v", settings, r.Interrupted, stageAccuracy(r, data, 1))
		}
	}
}

func TestImpossibleMTNsAreRefused(t *testing.T) {
	wide, _ := separable(9, 50, 100, 3)
	wide.Columns[0].Values[0] = 1e20
	for settings, want := range map[string]string{
		"degree=4":                "100 features to 4598125 terms",
		"order=c00,c01":           `leaves out the class "c02"`,
		"order=c00,c01,c03":       `"c03", which is not a class`,
		"order=c00,c01,c02,c01":   "twice",
		"alternate=true":          "takes two classes",
		"thresholds=5":            "takes two classes",
		"preset=paper scale=none": "too large for unscaled inputs",
	} {
		if _, err := Fit(context.Background(), wide, mtnRecipe(settings), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
