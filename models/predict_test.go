package models_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/tensor/testkit"
)

func TestRowAgreesWithPredictAndAllocatesNothing(t *testing.T) {
	for _, path := range storedFiles(t) {
		m := load(t, path)
		schema, _ := m.Schema("")
		data, _, err := read.FileFor(path[:len(path)-len("json")]+"csv", schema, read.Options{})
		if err != nil {
			t.Fatal(err)
		}
		want, _ := load(t, path).Predict(data, models.PredictOptions{})
		columns, _, _ := data.Bind(m.Inputs())
		var callers sync.WaitGroup
		for i := range data.Rows {
			callers.Go(func() {
				var row []float32
				for _, column := range columns {
					row = append(row, column[i])
				}
				if got := m.Row(row); got != int(want[i]) {
					t.Errorf("%s: row %d is class %d alone and %d in the table", path, i, got, want[i])
				}
			})
		}
		callers.Wait()
		row := make([]float32, len(columns))
		if n := testing.AllocsPerRun(100, func() { m.Row(row) }); n != 0 {
			t.Errorf("%s: Row allocates %v times", path, n)
		}
	}
}

func TestAReplacedCircuitIsUsed(t *testing.T) {
	m, row := load(t, cars), []float32{1, 0}
	before, changed := m.Row(row), *m.Circuit
	changed.Default, m.Circuit = 1, &changed
	if after := m.Row(row); before != 0 || after != 1 {
		t.Errorf("got class %d and then %d", before, after)
	}
}

func TestTruth(t *testing.T) {
	truth, err := load(t, cars).Truth(&table.Table{Label: table.NewLabels("y", []string{"van", "boat", "city"})})
	if err != nil || !slices.Equal(truth, []int32{2, -1, 0}) {
		t.Error(truth, err)
	}
}

func TestAProgramThatOnlyPredictsIsSmall(t *testing.T) {
	program := filepath.Join(t.TempDir(), "embed")
	if out, err := exec.Command(testkit.Tool(t, "go"), "build", "-o", program, "./testdata/embed").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if out, err := exec.Command(program, cars).Output(); err != nil || string(out) != "city\n" {
		t.Errorf("it prints %q, %v", out, err)
	}
	if info, _ := os.Stat(program); info.Size() > 5e6 {
		t.Errorf("it has %d bytes", info.Size())
	}
}

func ExampleModel_Row() {
	m, err := models.Load("testdata/v1-circuit.json")
	if err != nil {
		panic(err)
	}
	inputs := m.Inputs()
	fmt.Println(table.Names(inputs))
	fmt.Println(m.Classes()[m.Row([]float32{inputs[0].Category("2"), 4.8})])
	// Output:
	// [doors length]
	// coupé
}

func ExampleModel_Predict() {
	m, err := models.Load("testdata/v1-circuit.json")
	if err != nil {
		panic(err)
	}
	cars, err := table.New(nil,
		table.Column{Name: "length", Values: []float32{3.6, 5.1}},
		table.Categorical("doors", []string{"4", "more"}))
	if err != nil {
		panic(err)
	}
	classes, err := m.Predict(cars, models.PredictOptions{})
	if err != nil {
		panic(err)
	}
	for _, k := range classes {
		fmt.Println(m.Classes()[k])
	}
	// Output:
	// city
	// van
}
