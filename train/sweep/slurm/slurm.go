// Package slurm runs a study as job arrays on a Slurm cluster, with one shard to a task.
//
// The study's files say what is left to do, and the queue what is being done, so the driver can be
// killed and started again at any moment. It needs sbatch, squeue and scancel, and no accounting.
//
// It may import train/sweep and all that that may.
package slurm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/sweep"
	"github.com/dendra/dendra/train/sweep/store"
)

const (
	// DefaultShards is the size of an array unless the options say otherwise.
	DefaultShards = 8
	// MaxShards keeps an array within Slurm's default MaxArraySize.
	MaxShards = 1000
	// attempts is how often in a row a shard may end without having saved a trial.
	attempts = 4
	// outage is how long the queue may be unreadable once it has been read.
	outage = 15 * time.Minute
)

// Options says how to use the cluster.
type Options struct {
	// Options goes to the tasks. Threads is the number of CPUs that each asks for.
	sweep.Options
	// Program is the path of the dendra command on the nodes.
	Program string
	// Shards is the number of tasks in an array.
	Shards int
	// Sbatch holds further arguments of sbatch, such as --partition=short.
	Sbatch []string
	// Detach returns once the tasks are queued. A small job that follows them carries on in the same way.
	Detach bool
	// Note, if set, is told of each submission.
	Note func(string)
}

// JobName is the name of all the jobs of a study.
func JobName(s *sweep.Study) string {
	dir, err := filepath.EvalSymlinks(s.Dir)
	if err != nil {
		dir = s.Dir
	}
	return fmt.Sprintf("dendra-%.5x", sha256.Sum256([]byte(s.ID+dir)))
}

// record is what a driver leaves for the next one.
type record struct {
	Shards int `json:"shards"`
	Rung   int `json:"rung"`
	// Tasks holds the last submission of each shard.
	Tasks map[int]task `json:"tasks"`
}

type task struct {
	// Left is how many trials it had to do, and Attempt how often it has been given just those.
	Left    int `json:"left"`
	Attempt int `json:"attempt"`
}

type driver struct {
	Options
	study     *sweep.Study
	name, dir string
	record    record
	results   *store.DB
}

// Run does what the study lacks on the cluster, rung by rung, and merges the results. It submits a
// shard again if that ends with trials left. It says whether jobs are still queued, as they are after
// detaching or when ctx is cancelled.
func Run(ctx context.Context, s *sweep.Study, o Options) (queued bool, err error) {
	if o.Shards = cmp.Or(o.Shards, DefaultShards); o.Shards < 1 || o.Shards > MaxShards {
		return false, &train.SettingError{Message: fmt.Sprintf("--shards is %d, but must be from 1 to %d", o.Shards, MaxShards)}
	}
	if err := s.CheckShardable(); err != nil {
		return false, err
	}
	for _, d := range s.Data {
		if d.Paths == nil {
			return false, fmt.Errorf("the nodes cannot read the data %q; save it as a file that they share, and give that", d.Name)
		}
	}
	if o.Note == nil {
		o.Note = func(string) {}
	}
	if _, err := listJobs(ctx, JobName(s)); err != nil {
		return false, err
	}
	if cmp.Or(o.Device, "cpu") == "cpu" {
		err = s.Verify(ctx, o.Options)
	} else if err = s.Prepare(); err == nil { // the device is on the nodes, whose tasks verify the study too
		err = s.Save()
	}
	if err != nil {
		return false, err
	}
	unlock, err := s.Lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	d := &driver{Options: o, study: s, name: JobName(s), dir: filepath.Join(s.Dir, "slurm")}
	if text, err := os.ReadFile(d.recordPath()); err == nil {
		_ = json.Unmarshal(text, &d.record) // without it, at worst some trials run twice
	}
	if d.results, err = s.Results(); err != nil {
		return false, err
	}
	defer d.results.Close()
	return d.drive(ctx)
}

func (d *driver) recordPath() string { return filepath.Join(d.dir, "tasks.json") }

func (d *driver) drive(ctx context.Context) (queued bool, err error) {
	meter, err := d.study.NewMeter(d.results, d.Options.Options)
	if err != nil {
		return false, err
	}
	for start, heard := time.Now(), time.Now(); ; {
		// The queue is read first: a task that is not in it has published all that it ever will.
		q, err := listJobs(ctx, d.name)
		if err == nil {
			heard = time.Now()
			if queued, err = d.step(ctx, q); err != nil || !queued {
				return queued, err
			} else if d.Detach {
				return true, d.leaveSteward(ctx, q)
			} else if err := meter.Count(d.results); err != nil {
				return true, err
			}
			meter.Show()
		} else if ctx.Err() == nil && time.Since(heard) > outage {
			return queued, err
		}
		// The controller serves a whole cluster, so a long run asks it seldom.
		select {
		case <-ctx.Done():
			return queued, ctx.Err()
		case <-time.After(min(max(time.Since(start)/20, 500*time.Millisecond), 30*time.Second)):
		}
	}
}

// step queues the shards that have work and no task, and says whether any task is in the queue.
func (d *driver) step(ctx context.Context, q queue) (queued bool, err error) {
	queued = len(q.shards) > 0
	if err := d.results.TakeShards(nil); err != nil {
		return queued, err
	}
	b, err := d.study.Backlog(d.results, d.study.Target(d.Options.Options))
	if err != nil {
		return queued, err
	}
	late := !d.Until.IsZero() && time.Now().After(d.Until)
	switch {
	case queued && late: // the running ones stop by themselves
		_, err := call(ctx, "", "scancel", "--me", "--state=PENDING", "--name="+d.name)
		return true, err
	case queued && (b.Rung != d.record.Rung || d.record.Shards == 0):
		return true, nil
	case !queued:
		// No task is reading the main file now, so this is safe even where locks are not.
		if err := d.study.Merge(); err != nil {
			return false, err
		}
		if b.Rung != d.record.Rung || d.record.Shards != d.Shards {
			d.record = record{Shards: d.Shards, Rung: b.Rung}
		}
	}
	var due, hopeless []int
	if !late {
		due, hopeless = d.sort(b, q)
	}
	if due != nil {
		if err := d.submitArray(ctx, due); err != nil {
			return queued, err
		}
		return true, nil
	} else if queued {
		return true, nil
	}
	if _ = os.Remove(d.recordPath()); hopeless == nil {
		return false, nil
	}
	return false, fmt.Errorf("shards %s ended %d times without a new trial; %s", ranges(hopeless), attempts, d.lastWords(hopeless[0]))
}

// sort picks out the shards that have work and no task: those to submit, and those that keep failing.
func (d *driver) sort(b *sweep.Backlog, q queue) (due, hopeless []int) {
	if d.record.Tasks == nil {
		d.record.Tasks = map[int]task{}
	}
	for index := range d.record.Shards {
		left, last := b.Left(sweep.Shard{Index: index, Count: d.record.Shards}), d.record.Tasks[index]
		switch {
		case left == 0 || q.shards[index]:
		case left != last.Left:
			due, d.record.Tasks[index] = append(due, index), task{left, 1}
		case last.Attempt < attempts:
			due, d.record.Tasks[index] = append(due, index), task{left, last.Attempt + 1}
		default:
			hopeless = append(hopeless, index)
		}
	}
	return due, hopeless
}

func (d *driver) submitArray(ctx context.Context, shards []int) error {
	text, err := json.Marshal(d.record)
	if err == nil {
		err = sweep.WriteFile(d.recordPath(), text, true)
	}
	if err != nil {
		return err
	}
	var cpus []string
	if d.Threads > 0 {
		cpus = []string{"--cpus-per-task=" + strconv.Itoa(d.Threads)}
	}
	line := fmt.Sprintf(`%s --one-rung --shard "$SLURM_ARRAY_TASK_ID/%d"`, quote(d.command()...), d.record.Shards)
	job, err := submit(ctx, line, slices.Concat(cpus, d.sbatchOptions("shard-%a.log"), []string{"--array=" + ranges(shards)})...)
	if err != nil {
		_ = os.Remove(d.recordPath()) // a refusal is not an attempt
		return err
	}
	rung := ""
	if d.study.Halving != nil {
		rung = fmt.Sprintf(", rung %d", d.record.Rung)
	}
	d.Note(fmt.Sprintf("submitted job %s: shards %s of %d%s", job, ranges(shards), d.record.Shards, rung))
	return nil
}

// leaveSteward queues a job that runs the driver again when all earlier jobs of the study have ended.
func (d *driver) leaveSteward(ctx context.Context, q queue) error {
	if q.stewards > 0 && len(q.shards) > 0 {
		return nil
	}
	command := append(d.command(), "--on=slurm", "--detach", "--shards="+strconv.Itoa(d.Shards))
	for _, option := range d.Sbatch {
		command = append(command, "--sbatch="+option)
	}
	_, err := submit(ctx, quote(command...), append(d.sbatchOptions("steward.log"), "--cpus-per-task=1", "--dependency=singleton")...)
	return err
}

// command runs the study with the tasks' options.
func (d *driver) command() []string {
	command := []string{d.Program, "sweep", "--study=" + d.study.Dir, "--kernels=" + d.Kernels.String(), "--device=" + cmp.Or(d.Device, "cpu"), "--threads=" + strconv.Itoa(d.Threads)}
	if d.Mix {
		command = append(command, "--mix")
	}
	if !d.Until.IsZero() {
		command = append(command, "--until="+d.Until.UTC().Format(time.RFC3339Nano))
	}
	return command
}

// sbatchOptions puts those that the driver relies on after the user's, so that they win.
func (d *driver) sbatchOptions(log string) []string {
	return slices.Concat([]string{"--ntasks=1"}, d.Sbatch, []string{
		"--job-name=" + d.name, "--chdir=" + d.dir, "--open-mode=append",
		"--output=" + filepath.Join(strings.ReplaceAll(d.dir, "%", "%%"), log),
	})
}

// lastWords quotes the end of a shard's log.
func (d *driver) lastWords(shard int) string {
	path := filepath.Join(d.dir, fmt.Sprintf("shard-%d.log", shard))
	text, _ := os.ReadFile(path)
	if last := strings.TrimSpace(string(text)); last != "" {
		return fmt.Sprintf("%s ends with %q", path, last[strings.LastIndexByte(last, '\n')+1:])
	}
	return fmt.Sprintf("%s is empty or missing, so check that the nodes share the study's folder", path)
}
