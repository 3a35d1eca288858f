package gorgo_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	gt "gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/gorgo"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func counting(dtype gt.Dtype, shape ...int) *gt.Dense {
	return gt.New(gt.WithShape(shape...), gt.WithBacking(gt.Range(dtype, 0, gt.Shape(shape).TotalSize())))
}

func TestMatrixAndDenseShareMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := tensor.NewMatrix(rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(1, 33).Draw(t, "cols"))
		dense := gorgo.Dense(m)
		back := must(gorgo.Matrix(dense))
		for i := range m.Data {
			m.Data[i] = float32(i)
		}
		if !slices.Equal(dense.Shape(), []int{m.Rows, m.Cols}) || back.Rows != m.Rows {
			t.Fatalf("%d × %d became %v", m.Rows, m.Cols, dense.Shape())
		}
		var plain []float32
		for r := range m.Rows {
			plain = append(plain, m.Row(r)...)
			for c, want := range m.Row(r) {
				if got := must(dense.At(r, c)); got != want || back.Row(r)[c] != want {
					t.Fatalf("(%d, %d) is %v and then %v, want %v", r, c, got, back.Row(r)[c], want)
				}
			}
		}
		if got := dense.Materialize().(*gt.Dense).Float32s(); !slices.Equal(got, plain) {
			t.Fatalf("materialised as %v, want %v", got, plain)
		}
	})
}

// Every layout that Gorgonia makes must read as its own At does.
func TestTableReadsEveryLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, cols := rapid.SampledFrom([]int{1, 2, 5, 300}).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "cols")
		dtype := rapid.SampledFrom([]gt.Dtype{gt.Float32, gt.Float64}).Draw(t, "dtype")
		x, shared := counting(dtype, rows, cols), rows == 1 || cols == 1
		switch rapid.SampledFrom([]string{"plain", "transposed", "fortran", "sliced"}).Draw(t, "layout") {
		case "transposed":
			x, shared = counting(dtype, cols, rows), true
			if err := x.T(); err != nil {
				t.Fatal(err)
			}
		case "fortran":
			x, shared = gt.New(gt.WithShape(rows, cols), gt.WithBacking(gt.Range(dtype, 0, rows*cols)), gt.AsFortran(nil)), true
		case "sliced":
			rows, cols = rows+1, cols+1
			x, shared = must(counting(dtype, 2*rows+1, cols+3).Slice(gt.S(1, 2*rows+1, 2), gt.S(2, cols+2))).(*gt.Dense), false
		}
		table := must(gorgo.Table(x, nil))
		copied := gorgo.Rows(table)
		for r := range rows {
			for c := range cols {
				var want float32
				switch v := must(x.At(r, c)).(type) {
				case float32:
					want = v
				case float64:
					want = float32(v)
				}
				if got := table.Columns[c].Values[r]; got != want || must(copied.At(r, c)) != want {
					t.Fatalf("(%d, %d) is %v, want %v", r, c, got, want)
				}
			}
		}
		if dtype == gt.Float32 && shared && &gorgo.Column(table.Columns[0]).Float32s()[0] != &x.Float32s()[0] {
			t.Fatal("the columns were copied")
		}
	})
}

func TestLabels(t *testing.T) {
	for want, y := range map[string]*gt.Dense{
		"1000000 0.1 1000000": gt.New(gt.WithBacking([]float32{1e6, 0.1, 1e6})),
		"b a b":               gt.New(gt.WithShape(3, 1), gt.WithBacking([]string{"b", "a", "b"})),
		"true false false":    gt.New(gt.WithShape(1, 3), gt.WithBacking([]bool{true, false, false})),
		"1 5 9":               must(counting(gt.Int, 3, 4).Slice(nil, gt.S(1))).(*gt.Dense),
	} {
		label := must(gorgo.Table(counting(gt.Float32, 3, 2), y)).Label
		var got []string
		for _, class := range label.Index {
			got = append(got, label.Names[class])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	x, transposed := counting(gt.Float32, 3, 2), counting(gt.Float32, 3, 2)
	if err := transposed.T(); err != nil {
		t.Fatal(err)
	}
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"is nil":          failure(gorgo.Matrix(nil)),
		"holds float64":   failure(gorgo.Matrix(counting(gt.Float64, 3, 2))),
		"Materialize":     failure(gorgo.Matrix(transposed)),
		"shape (2, 2, 2)": failure(gorgo.Table(counting(gt.Float32, 2, 2, 2), nil)),
		"holds int":       failure(gorgo.Table(counting(gt.Int, 3, 2), nil)),
		"1 names for 2":   failure(gorgo.Table(x, nil, "a")),
		"each of 3 rows":  failure(gorgo.Table(x, counting(gt.Int, 4))),
		"at index 1":      failure(gorgo.Table(x, gt.New(gt.WithBacking([]float64{0, math.NaN(), 1})))),
		"mask":            failure(gorgo.Table(gt.New(gt.WithShape(1, 2), gt.WithBacking([]float32{1, 2}, []bool{true, false})), nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
