// Command shapes looks for slow corners. It times every optimizer through the Go API, and every verb
// through the command, on made-up tables of very different shapes, and prints Markdown tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
)

var shapes = []shape{
	{rows: 50, columns: 2, classes: 2},
	{rows: 2000, columns: 20, classes: 2},
	{rows: 2000, columns: 2000, classes: 2},
	{rows: 20_000, columns: 20, classes: 50},
	{rows: 20_000, columns: 20, classes: 2, categorical: true},
	{rows: 5_000_000, columns: 20, classes: 2},
}

// engines lists the settings to compare, on the shape that is neither tiny nor huge.
var engines = []train.Options{{Threads: 1}, {Threads: 2}, {Threads: 64}, {Threads: 1, Kernels: kernels.AVX2}}

var middling = shape{rows: 50_000, columns: 12, classes: 2}

var (
	dendra = flag.String("dendra", "./dendra", "the command")
	limit  = flag.Duration("limit", 5*time.Second, "time after which a fit is stopped, and its end projected from its progress")
	tables = flag.String("tables", "fits,engines,verbs", "which tables to print")
	only   = flag.String("optimizers", "", "the optimizers to time (default: all)")
)

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	flag.Parse()
	optimizers := check(train.Lookup("optimizer")).Optimizers()
	if *only != "" {
		optimizers = strings.Split(*only, ",")
	}
	fits := func(title string, t *table.Table, o train.Options) {
		cells := []string{title}
		for _, name := range optimizers {
			cells = append(cells, timeFit(t, name, o))
		}
		printRow(cells)
	}
	if strings.Contains(*tables, "fits") {
		printHead("Seconds for `Fit`", optimizers)
		for _, s := range shapes {
			fits(s.String(), check(s.table()), train.Options{})
		}
	}
	if strings.Contains(*tables, "engines") {
		printHead(middling.String(), optimizers)
		t := check(middling.table())
		for _, o := range engines {
			if o.Kernels.Check() == nil {
				fits(fmt.Sprintf("%s, `--threads %d`", o.Kernels.Resolve(), o.Threads), t, o)
			}
		}
	}
	if strings.Contains(*tables, "verbs") {
		timeVerbs()
	}
}

func printRow(cells []string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func printHead(title string, columns []string) {
	fmt.Println()
	printRow(slices.Concat([]string{title}, columns))
	fmt.Println("|---|" + strings.Repeat("--:|", len(columns)))
}

func seconds(d time.Duration) string {
	if d >= 10*time.Second {
		return fmt.Sprintf("%.0f", d.Seconds())
	}
	return fmt.Sprintf("%.2g", d.Seconds())
}

// timeFit runs an optimizer on its defaults. A fit that is under way at the limit is stopped at its next report.
func timeFit(t *table.Table, optimizer string, o train.Options) string {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var mutex sync.Mutex
	var first, projected time.Duration
	var firstDone float64
	start := time.Now()
	o.Progress = func(_ int, done float64) {
		mutex.Lock()
		defer mutex.Unlock()
		switch now := time.Since(start); {
		case first == 0:
			first, firstDone = now, done
		case now > *limit && projected == 0 && done > firstDone && done < 1:
			projected = now + time.Duration(float64(now-first)*(1-done)/(done-firstDone))
			stop()
		}
	}
	fit := check(train.Fit(ctx, t, check(train.NewRecipe(train.Values{"optimizer": optimizer})), o))
	if fit.Interrupted {
		return "≈" + seconds(projected)
	}
	return seconds(time.Since(start))
}

// timeVerbs runs each verb with the default trainer.
func timeVerbs() {
	verbs := []string{
		"inspect t.csv", "train t.csv -o m.json", "predict m.json t.csv", "eval m.json t.csv", "show m.json",
		"export m.json --to all --out out", "cv t.csv --folds 2 -o run", "report run -o run.html",
	}
	var names []string
	for _, verb := range verbs {
		names = append(names, strings.Fields(verb)[0])
	}
	printHead("Seconds for the command", names)
	program := check(filepath.Abs(*dendra))
	for _, s := range shapes {
		folder, cells := check(os.MkdirTemp("", "shapes")), []string{s.String()}
		check(0, writeCSV(filepath.Join(folder, "t.csv"), check(s.table())))
		for _, verb := range verbs {
			cmd, start := exec.Command(program, strings.Fields(verb)...), time.Now()
			if cmd.Dir = folder; cmd.Run() != nil {
				log.Fatalf("dendra %s failed in %s", verb, folder)
			}
			cells = append(cells, seconds(time.Since(start)))
		}
		printRow(cells)
		check(0, os.RemoveAll(folder))
	}
}
