// Command predict times a model's circuit on a million rows drawn from a table, on one core: in the
// Go API, as exported C, and beside a plain read of the columns and LightGBM's predict.
//
//	go run ./bench/predict [-lightgbm] MODEL DATA
//
// It needs cc, and for LightGBM python3 with lightgbm and pandas. It may import any dendra package.
package main

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table/read"
)

const rows = 1_000_000

var (
	//go:embed peers/exported.c
	exportedC []byte
	//go:embed peers/forest.py
	forestPython string
)

func main() {
	log.SetFlags(0)
	lightgbm := flag.Bool("lightgbm", false, "also train LightGBM on DATA, a CSV file, and time it")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: predict [-lightgbm] MODEL DATA")
	}
	if err := run(flag.Arg(0), flag.Arg(1), *lightgbm); err != nil {
		log.Fatal(err)
	}
}

func run(model, data string, lightgbm bool) error {
	m, err := models.Load(model)
	if err != nil {
		return err
	}
	columns, err := draw(m, data)
	if err != nil {
		return err
	}
	fmt.Printf("%+v\n", m.Circuit.Cost())
	report := func(what string, nanoseconds float64) { fmt.Printf("%-28s %9.2f ns/row\n", what, nanoseconds) }
	reading := best(func() {
		for _, column := range columns {
			vek32.Sum(column)
		}
	})
	report("reading the columns", reading)
	out, fastest := make([]int32, rows), math.Inf(1)
	for _, set := range kernels.Available() {
		e := circuit.NewEvaluator(m.Circuit, set)
		took := best(func() { e.Classify(columns, out) })
		fastest = min(fastest, took)
		report("Classify, "+set.String(), took)
	}
	x := make([]float32, len(columns))
	report("Row", best(func() {
		for r := range rows {
			for i, column := range columns {
				x[i] = column[r]
			}
			m.Row(x)
		}
	}))
	one, batch, err := timeC(m.Circuit, columns)
	if err != nil {
		return err
	}
	report("exported C, one row", one)
	report("exported C, bitsliced", batch)
	fmt.Printf("Classify takes %.2f× the reading; the bitsliced C is %.1f× the one-row C\n", fastest/reading, one/batch)
	if lightgbm {
		var forest float64
		if err := scan(exec.Command("python3", "-c", forestPython, data, m.Label, fmt.Sprint(rows)), &forest); err != nil {
			return err
		}
		report("LightGBM", forest)
		fmt.Printf("Classify is %.0f× LightGBM\n", forest/fastest)
	}
	return nil
}

// draw returns the circuit's columns for rows drawn at random, so that no branch predictor learns them.
func draw(m *models.Model, path string) ([][]float32, error) {
	schema, err := m.Schema(models.StageCircuit)
	if err != nil {
		return nil, err
	}
	t, _, err := read.FileFor(path, schema, read.Options{})
	if err != nil {
		return nil, err
	}
	random, picks := rand.New(rand.NewPCG(1, 1)), make([]int32, rows)
	for r := range picks {
		picks[r] = random.Int32N(int32(t.Rows))
	}
	columns, _, err := t.Take(picks).Bind(m.Inputs())
	return columns, err
}

// best returns the least time for a row, in nanoseconds, over a third of a second of runs.
func best(work func()) float64 {
	least := time.Duration(math.MaxInt64)
	for begin := time.Now(); time.Since(begin) < time.Second/3; {
		start := time.Now()
		work()
		least = min(least, time.Since(start))
	}
	return float64(least) / rows
}

func timeC(c *circuit.Circuit, columns [][]float32) (one, batch float64, err error) {
	q, err := c.Choose(circuit.Choice{})
	if err != nil {
		return 0, 0, err
	}
	export, err := emit.New(q, emit.Options{Targets: []string{"c"}})
	if err != nil {
		return 0, 0, err
	}
	dir, err := os.MkdirTemp("", "dendra-bench-")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(dir)
	values, _ := binary.Append(nil, binary.NativeEndian, slices.Concat(columns...))
	_, err = export.Write(dir)
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "main.c"), exportedC, 0o600), os.WriteFile(filepath.Join(dir, "rows.bin"), values, 0o600)); err != nil {
		return 0, 0, err
	}
	cmd := exec.Command("sh", "-c", fmt.Sprintf("cc -O3 -march=native -DROWS=%d -o main main.c model.c && ./main", rows))
	cmd.Dir = dir
	err = scan(cmd, &one, &batch)
	return one, batch, err
}

// scan runs a command and reads the numbers that it prints.
func scan(cmd *exec.Cmd, numbers ...any) error {
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err == nil {
		_, err = fmt.Sscan(string(output), numbers...)
	}
	return err
}
