//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dendra/dendra/tensor/testkit"
	"github.com/dendra/dendra/train/sweep"
)

// quickSweep defines a study whose trials take about a millisecond each.
func quickSweep(dir string, trials int, more ...string) []string {
	return append(strings.Fields("sweep sample:wdbc --optimizer cso --features 4 --swarm 10 --evals 180 --folds 2 --vary dendrites=1..6 --vary phi=0..0.3"),
		append([]string{"--study", dir, "--trials", strconv.Itoa(trials)}, more...)...)
}

// process is the command running in the background.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan struct{}
}

// startProcess launches a process that ends with the test at the latest.
func startProcess(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := launch(t, program, args...)
	t.Cleanup(func() { p.stop(syscall.SIGKILL) })
	return p
}

func launch(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.Command(program, args...), ended: make(chan struct{})}
	p.Stdout, p.Stderr, p.WaitDelay = &p.stdout, &p.stderr, time.Minute
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = p.Wait(); close(p.ended) }()
	return p
}

func (p *process) stop(signal syscall.Signal) {
	_ = p.Process.Signal(signal)
	<-p.ended
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// finish waits for the process, requires an exit code, and returns its output.
func (p *process) finish(t *testing.T, code int) string {
	t.Helper()
	waitFor(t, p.String()+" to end", p.hasEnded)
	if got := p.ProcessState.ExitCode(); got != code {
		t.Fatalf("%v: exit code %d, want %d\n%s", p, got, code, &p.stderr)
	}
	return p.stdout.String()
}

func runDendra(t *testing.T, args ...string) string {
	t.Helper()
	return startProcess(t, "dendra", args...).finish(t, 0)
}

func waitFor(t *testing.T, what string, met func() bool) {
	t.Helper()
	for start := time.Now(); !met(); time.Sleep(min(time.Since(start)/10+time.Millisecond, 500*time.Millisecond)) {
		if time.Since(start) > 5*time.Minute {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// savedTrials reads a study, which must work whatever is running it or has been killed.
func savedTrials(t *testing.T, dir string) int {
	t.Helper()
	if !sweep.Exists(dir) {
		return 0
	}
	study, err := sweep.Open(dir, sweep.Spec{})
	if err != nil {
		t.Fatal(err)
	}
	db, err := study.Results()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	tallies, err := db.Tallies(1)
	if err != nil {
		t.Fatal(err)
	}
	return tallies[0].Results
}

// requireUndisturbed compares a study with one that is run in one go.
func requireUndisturbed(t *testing.T, dir string, trials int, more ...string) {
	t.Helper()
	plain := filepath.Join(t.TempDir(), "plain")
	runDendra(t, quickSweep(plain, trials, more...)...)
	got, want := runDendra(t, "report", dir, "--format", "csv"), runDendra(t, "report", plain, "--format", "csv")
	if lines := strings.Count(got, "\n"); got != want || lines != trials+1 {
		t.Fatalf("the study has %d lines for %d trials, and equals an undisturbed one: %v", lines, trials, got == want)
	}
}

// finishOpenStudy runs a study that had no end in sight a little further than it got.
func finishOpenStudy(t *testing.T, dir string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(runDendra(t, "report", dir, "--format", "csv")), "\n")
	last, _ := strconv.Atoi(strings.Split(lines[len(lines)-1], ",")[0])
	runDendra(t, "sweep", "--study", dir, "--trials", strconv.Itoa(last+10))
	requireUndisturbed(t, dir, last+10)
}

const endless = 1_000_000

func TestSweepSurvivesKills(t *testing.T) {
	for _, mode := range [][]string{nil, {"--shard", "1/2"}} {
		dir := filepath.Join(t.TempDir(), "a study's 100% odd?name#")
		args := quickSweep(dir, endless, append(mode, "--threads", "1")...)
		// First while the study is being made, then as soon as a file shows that a save is under way or done.
		for delay := range 12 {
			p := startProcess(t, "dendra", args...)
			time.Sleep(time.Duration(delay) * 3 * time.Millisecond)
			p.stop(syscall.SIGKILL)
			savedTrials(t, dir)
		}
		for round := range 3 {
			before, p := savedTrials(t, dir), startProcess(t, "dendra", args...)
			waitFor(t, "a save", func() bool {
				journal, _ := os.Stat(filepath.Join(dir, "study.sqlite-journal"))
				return round == 1 && journal != nil || savedTrials(t, dir) > before || p.hasEnded()
			})
			saved := savedTrials(t, dir)
			if p.stop(syscall.SIGKILL); p.ProcessState.Exited() || savedTrials(t, dir) < saved {
				t.Fatalf("%d trials were saved and %d are left: %s", saved, savedTrials(t, dir), &p.stderr)
			}
		}
		finishOpenStudy(t, dir)
	}
}

func TestSweepUndoesATornCommit(t *testing.T) {
	python, dir := testkit.Python(t, "sqlite3"), filepath.Join(t.TempDir(), "s")
	runDendra(t, quickSweep(dir, 60)...)
	// With a tiny cache the changes reach the file before the commit that never comes.
	const tear = `import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA cache_size = 1")
db.execute("UPDATE results SET score = 2, error = hex(zeroblob(5000))")
os.kill(os.getpid(), 9)`
	startProcess(t, python, "-c", tear, filepath.Join(dir, "study.sqlite")).finish(t, -1)
	if _, err := os.Stat(filepath.Join(dir, "study.sqlite-journal")); err != nil {
		t.Fatal(err)
	}
	requireUndisturbed(t, dir, 60)
}

func TestSweepSavesOnInterrupt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "s")
	p := startProcess(t, "dendra", quickSweep(dir, endless, "--threads", "1")...)
	waitFor(t, "a trial", func() bool { return savedTrials(t, dir) > 0 })
	p.stop(syscall.SIGTERM)
	if p.finish(t, exitInterrupted); !strings.Contains(p.stderr.String(), "the finished trials are saved") {
		t.Fatal(&p.stderr)
	}
	finishOpenStudy(t, dir)
}

func TestSweepOnAFullDisk(t *testing.T) {
	for _, mode := range [][]string{nil, {"--shard", "0/1"}} {
		dir := filepath.Join(t.TempDir(), "s")
		for _, blocks := range []int{0, 4, 64} { // too few for the plan, for the tables, and for the trials
			limit := fmt.Sprintf(`trap '' XFSZ; ulimit -f %d; exec dendra "$@"`, blocks)
			p := startProcess(t, "sh", slices.Concat([]string{"-c", limit, "sh"}, quickSweep(dir, endless, mode...))...)
			if p.finish(t, exitFailure); !strings.Contains(p.stderr.String(), "dendra: cannot write "+dir) {
				t.Fatalf("with %d blocks: %s", blocks, &p.stderr)
			}
			savedTrials(t, dir)
		}
		finishOpenStudy(t, dir)
	}
}

func TestSweepWithSeveralCommandsAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "s")
	var all []*process
	for _, mode := range [][]string{nil, nil, {"--shard", "0/2"}, {"--shard", "0/2"}, {"--shard", "2/3"}, {"--no-run"}} {
		all = append(all, startProcess(t, "dendra", quickSweep(dir, 120, mode...)...))
	}
	for _, p := range all {
		p.finish(t, 0)
	}
	requireUndisturbed(t, dir, 120)
}

func TestSweepWaitsForTheLockOfALiveCommandOnly(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "s")
	first := startProcess(t, "dendra", quickSweep(dir, endless, "--threads", "1")...)
	waitFor(t, "a trial", func() bool { return savedTrials(t, dir) > 0 })
	second := startProcess(t, "dendra", "sweep", "--study", dir, "--trials", "1")
	waitFor(t, "the second command to open the study", func() bool {
		study, err := sweep.Open(dir, sweep.Spec{})
		return err == nil && study.Trials == 1
	})
	if second.hasEnded() {
		t.Fatalf("the second command did not wait: %s", &second.stderr)
	}
	first.stop(syscall.SIGKILL)
	second.finish(t, 0)
}

func TestPandasReadsAStudy(t *testing.T) {
	python, dir := testkit.Python(t, "pandas"), filepath.Join(t.TempDir(), "s")
	runDendra(t, quickSweep(dir, 20, "--halving", "evals")...)
	runDendra(t, "report", dir, "-o", dir+".csv")
	const check = `import sqlite3, sys, numpy, pandas
db = sqlite3.connect(sys.argv[1] + "/study.sqlite")
trials, listed = pandas.read_sql("SELECT * FROM trials ORDER BY trial", db), pandas.read_csv(sys.argv[1] + ".csv")
assert list(trials.trial) == list(range(20)) and trials.dendrites.dtype == "int64" and trials.phi.dtype == "float64"
for column in "score", "score_sd", "comparators", "dendrites", "phi", "evals", "rung":
    assert numpy.allclose(trials[column], listed[column]), column
results = pandas.read_sql("SELECT * FROM results", db).set_index(["trial", "rung"])
splits = pandas.read_sql("SELECT * FROM splits", db).groupby(["trial", "rung"]).score
assert len(results) > 20 and numpy.allclose(splits.mean(), results.score) and numpy.allclose(splits.std(), results.score_sd)`
	startProcess(t, python, "-c", check, dir).finish(t, 0)
}

func TestOptunaExample(t *testing.T) {
	python := testkit.Python(t, "optuna")
	out := startProcess(t, python, "../../docs/examples/tune_with_optuna.py", "sample:wdbc", "--trials", "6", "--", "--evals", "400", "--swarm", "20").finish(t, 0)
	// It prints the best score and the flags that give it, which cv must confirm.
	lines := strings.Split(strings.TrimSpace(out), "\n")
	var score float64
	if _, err := fmt.Sscanf(lines[0], "best of 6 trials: %f", &score); err != nil {
		t.Fatalf("%v in %q", err, out)
	}
	args := append(strings.Fields(strings.Replace(lines[1], "dendra train", "cv", 1)), "--folds", "5", "--json")
	var checked struct{ Accuracy float64 }
	if err := json.Unmarshal([]byte(runDendra(t, args...)), &checked); err != nil || math.Abs(checked.Accuracy-score) > 1e-6 {
		t.Fatalf("the example says %v, and cv %v (%v)", score, checked.Accuracy, err)
	}
}
