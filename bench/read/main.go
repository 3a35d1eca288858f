//go:build linux

// Command read measures the reading of a large numeric CSV file beside pandas, and the memory that
// predict and train need for it. It fails if a figure misses its target.
//
// It needs python3 with pandas, and may import every dendra package.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dendra/dendra/tensor/table/read"
)

const columns = 20

func main() {
	rows := flag.Int("rows", 5_000_000, "rows of the large table")
	dendra := flag.String("dendra", "dendra", "the `command` to measure")
	flags := flag.String("train", "", "further `flags` for dendra train")
	flag.Parse()
	log.SetFlags(0)
	if err := measure(*rows, *dendra, strings.Fields(*flags)); err != nil {
		log.Fatal(err)
	}
}

func measure(rows int, dendra string, flags []string) error {
	folder, err := os.MkdirTemp("", "dendra-read")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	large, small, model := filepath.Join(folder, "large.csv"), filepath.Join(folder, "small.csv"), filepath.Join(folder, "model.json")
	if err := errors.Join(write(large, rows), write(small, rows/10)); err != nil {
		return err
	}
	// The commands go first, since Linux counts a parent's peak memory into its child's.
	_, trainMB, err := run(dendra, append([]string{"train", large, "-o", model}, flags...)...)
	if err != nil {
		return err
	}
	predictTime, predictMB, err := run(dendra, "predict", model, large)
	if err != nil {
		return err
	}
	pandasTime, err := timePandas(large)
	if err != nil {
		return err
	}
	largeTime, largeErr := timeRead(large)
	smallTime, smallErr := timeRead(small)
	if err := errors.Join(largeErr, smallErr); err != nil {
		return err
	}
	tableMB := float64(rows) * columns * 4 / 1e6
	fmt.Printf("%d rows by %d columns, %.0f MB as float32\n", rows, columns, tableMB)
	fmt.Printf("read %.2f s, pandas.read_csv %.2f s, predict %.2f s\n", largeTime, pandasTime, predictTime)
	return errors.Join(
		within("time of reading over pandas'", largeTime/pandasTime, 0.5),
		within("time for ten times the rows", largeTime/smallTime, 12),
		within("peak MB of predict", predictMB, 100),
		within("peak MB of train", trainMB, 2*tableMB+100))
}

func within(name string, figure, most float64) error {
	fmt.Printf("%-30s %7.2f  (at most %g)\n", name, figure, most)
	if figure > most {
		return fmt.Errorf("the %s misses its target", name)
	}
	return nil
}

// write makes a table of normal numbers of several magnitudes, with six digits each.
func write(path string, rows int) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w, r := bufio.NewWriterSize(f, 1<<20), rand.New(rand.NewPCG(1, 2))
	for j := range columns {
		fmt.Fprintf(w, "f%d,", j+1)
	}
	fmt.Fprintln(w, "class")
	var x [columns]float64
	for range rows {
		line := w.AvailableBuffer()
		for j := range x {
			x[j] = r.NormFloat64()
			line = append(strconv.AppendFloat(line, x[j]*math.Pow10(j%4-1), 'g', 6, 64), ',')
		}
		class := "no\n"
		if x[0]+x[1]*x[2] > 0 {
			class = "yes\n"
		}
		_, _ = w.Write(append(line, class...)) // Flush reports any error
	}
	return errors.Join(w.Flush(), f.Close())
}

// run returns the seconds and the peak megabytes of a command.
func run(program string, args ...string) (seconds, megabytes float64, err error) {
	var messages strings.Builder
	cmd, start := exec.Command(program, args...), time.Now()
	cmd.Stdout, cmd.Stderr = io.Discard, &messages
	if err := cmd.Run(); err != nil {
		return 0, 0, fmt.Errorf("%s: %w\n%s", cmd, err, &messages)
	}
	return time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6, nil
}

// timeRead returns the best of three times. Each starts without memory from the last.
func timeRead(path string) (float64, error) {
	best := math.Inf(1)
	for range 3 {
		debug.FreeOSMemory()
		start := time.Now()
		if _, _, err := read.File(path, read.Options{}); err != nil {
			return 0, err
		}
		best = min(best, time.Since(start).Seconds())
	}
	return best, nil
}

// timePandas returns the best of two times, without that of the import.
func timePandas(path string) (float64, error) {
	const script = "import pandas, sys, timeit; print(min(timeit.repeat(lambda: pandas.read_csv(sys.argv[1]), number=1, repeat=2)))"
	cmd := exec.Command("python3", "-c", script, path)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("python3 with pandas: %w", err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}
