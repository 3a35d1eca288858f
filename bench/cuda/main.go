// Cuda times many swarms at once on one GPU, checks their results, and runs the same job in JAX and
// torch.compile. Build it with the tag cuda; "make cuda-bundle" packs it for another machine.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/kernels/cuda"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/fitness"
	"github.com/dendra/dendra/train/prep"
)

//go:embed peers.py
var peersScript []byte

// exponentialsPerClock is what one multiprocessor's special function units can do, on every supported card.
const exponentialsPerClock = 16

// job is what dendra and the peers all do. It is sent to the peers as JSON.
type job struct {
	Swarms    int     `json:"swarms"`
	Particles int     `json:"particles"`
	Dendrites int     `json:"dendrites"`
	Evals     int     `json:"evals"`
	Repeats   int     `json:"repeats"`
	Phi       float64 `json:"phi"`
	// Columns is features × rows, scaled.
	Columns [][]float32 `json:"columns"`
	Targets []bool      `json:"targets"`
	// AllowCPU lets a peer run without a GPU, which only tests its code.
	AllowCPU bool `json:"allow_cpu"`

	task *prep.Task
}

// timing is the median time of a job, and the mean over its swarms of their last error.
type timing struct {
	Seconds float64 `json:"seconds"`
	MSE     float64 `json:"mse"`
}

func main() {
	log.SetFlags(0)
	var j job
	flag.IntVar(&j.Swarms, "swarms", cuda.Batch, "swarms at once")
	flag.IntVar(&j.Repeats, "repeats", 3, "timed runs, after one that is not timed")
	flag.BoolVar(&j.AllowCPU, "allow-cpu", false, "let the peers run on the CPU")
	data := flag.String("data", "sample:wdbc", "table, of which every second row is used")
	peers := flag.String("peers", "jax,torch", "peers to run with python3; empty for none")
	settings := train.Values{"preset": train.Paper}
	for _, name := range []string{"features", "dendrites", "swarm", "evals"} {
		flag.Func(name, "as for dendra train --preset paper", func(value string) error {
			settings[name] = value
			return nil
		})
	}
	flag.Parse()
	if err := j.prepare(*data, settings); err != nil {
		log.Fatal(err)
	}
	if err := j.compare(strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' })); err != nil {
		log.Fatal(err)
	}
}

func (j *job) prepare(path string, settings train.Values) error {
	if j.Swarms < 1 || j.Repeats < 1 {
		return errors.New("-swarms and -repeats must be at least 1")
	}
	recipe, err := train.NewRecipe(settings)
	if err != nil {
		return err
	}
	t, _, err := read.File(path, read.Options{})
	if err != nil {
		return err
	}
	var half []int32
	for row := 0; row < t.Rows; row += 2 {
		half = append(half, int32(row))
	}
	if j.task, j.Dendrites, err = train.FirstTask(t.Take(half), recipe); err != nil {
		return err
	}
	duels := recipe.Swarm / 2
	j.Particles, j.Phi, j.Evals = recipe.Swarm, recipe.Phi, recipe.Swarm+(max(0, recipe.Evals-recipe.Swarm)+duels-1)/duels*duels
	for _, f := range j.task.Features {
		j.Columns = append(j.Columns, j.task.Values(nil, f, j.task.Rows))
	}
	for _, row := range j.task.Rows {
		j.Targets = append(j.Targets, j.task.Positive(row))
	}
	return nil
}

func (j *job) compare(peers []string) error {
	skipping, dense, card, err := j.timeDendra()
	if err != nil {
		return err
	}
	fmt.Printf("%v\n%d swarms of %d particles; %d features × %d dendrites, %d rows, %d evaluations each\n\n",
		card, j.Swarms, j.Particles, len(j.Columns), j.Dendrites, len(j.Targets), j.Evals)
	line := func(name string, t timing) {
		fmt.Printf("%-18s %9.3f s   mean MSE %.5f   %6.1f× dendra's time\n", name, t.Seconds, t.MSE, t.Seconds/skipping.Seconds)
	}
	line("dendra", skipping)
	line("dendra, no skips", dense)
	var failures []error
	for _, name := range peers {
		if t, err := j.timePeer(name); err != nil {
			failures = append(failures, fmt.Errorf("the peer %s did not run: %w", name, err))
		} else {
			line(name, t)
		}
	}
	rate := float64(j.Swarms) * float64(j.Evals) * float64(len(j.Columns)*j.Dendrites) * float64(len(j.Targets)) / dense.Seconds
	limit := exponentialsPerClock * float64(card.Multiprocessors) * float64(card.ClockMHz) * 1e6
	fmt.Printf("\nwith no skips: %.3g exponentials a second, %.1f %% of the card's %.3g\n", rate, 100*rate/limit, limit)
	fmt.Println("every run repeated bit for bit, and every best loss is within 2e-5 of the CPU's")
	return errors.Join(failures...)
}

func (j *job) timeDendra() (skipping, dense timing, card cuda.Info, err error) {
	session, err := cuda.Open(context.Background(), 1)
	if err != nil {
		return skipping, dense, card, err
	}
	defer session.Close()
	if skipping, err = j.time(session, false); err == nil {
		dense, err = j.time(session, true)
	}
	return skipping, dense, session.Cards()[0], err
}

// time includes sending the rows to each swarm and fetching its best point.
func (j *job) time(session *cuda.Session, dense bool) (t timing, err error) {
	var first [][]float32
	var seconds []float64
	rows, losses := train.DeviceTable(j.task, nil), make([]float64, j.Swarms)
	for range 1 + j.Repeats {
		var swarms errgroup.Group
		points, start := make([][]float32, j.Swarms), time.Now()
		for i := range points {
			swarms.Go(func() (err error) {
				points[i], losses[i], err = (&cuda.Client{Session: session}).Minimize(cuda.Swarm{
					Table: rows, Dendrites: j.Dendrites, Particles: j.Particles, Phi: float32(j.Phi), Bound: fitness.Bound,
					Evaluations: j.Evals, Seed: uint64(i + 1), Dense: dense,
				}, func(int, float64) {})
				return err
			})
		}
		if err := swarms.Wait(); err != nil {
			return t, err
		}
		if first == nil {
			first = points
		} else if seconds = append(seconds, time.Since(start).Seconds()); !slices.EqualFunc(first, points, slices.Equal) {
			return t, errors.New("two runs with the same seeds ended differently")
		}
	}
	resting := fitness.New(context.Background(), j.task, j.Dendrites, kernels.Auto, nil).Resting
	for i, point := range first {
		mse := fitness.MSE(j.task, point, kernels.Auto, nil)
		if !(math.Abs(resting+losses[i]-mse) <= 2e-5) {
			return t, fmt.Errorf("swarm %d has an error of %g on the GPU and %g on the CPU", i, resting+losses[i], mse)
		}
		t.MSE += mse / float64(j.Swarms)
	}
	slices.Sort(seconds)
	t.Seconds = seconds[len(seconds)/2]
	return t, nil
}

// timePeer gives each peer a process of its own, and so the whole card.
func (j *job) timePeer(name string) (t timing, err error) {
	// torch.compile needs the script's source in a file.
	folder, err := os.MkdirTemp("", "dendra-peers")
	if err != nil {
		return t, err
	}
	defer os.RemoveAll(folder)
	script := filepath.Join(folder, "peers.py")
	input, err := json.Marshal(j)
	if err = errors.Join(err, os.WriteFile(script, peersScript, 0o600)); err != nil {
		return t, err
	}
	python := exec.Command("python3", script, name)
	python.Stdin, python.Stderr = bytes.NewReader(input), os.Stderr
	output, err := python.Output()
	if err != nil {
		return t, err
	}
	err = json.Unmarshal(output, &t)
	return t, err
}
