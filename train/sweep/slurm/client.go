package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// call runs one of Slurm's commands. It hides the variables that describe a job that this process is
// part of, which new jobs would inherit, and those that would filter the queue.
func call(ctx context.Context, input, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		ofJob := strings.HasPrefix(name, "SLURM_") && !slices.Contains([]string{"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT"}, name)
		return ofJob || strings.HasPrefix(name, "SQUEUE_") || strings.HasPrefix(name, "SCANCEL_")
	})
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case complaint.Len() > 0:
		return "", fmt.Errorf("%s failed: %s", program, strings.TrimSpace(complaint.String()))
	}
	return "", fmt.Errorf("running %s: %w", program, err)
}

// queue is the jobs of a study that have not ended.
type queue struct {
	// shards holds the indices of array tasks.
	shards map[int]bool
	// stewards counts the other jobs, without the one that this process is.
	stewards int
}

// ended lists the job states from which a job never runs again by itself.
var ended = []string{"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"}

func listJobs(ctx context.Context, name string) (queue, error) {
	out, err := call(ctx, "", "squeue", "--me", "--all", "--array", "--noheader", "--states=all", "--name="+name, "--format=%A %K %T")
	q := queue{shards: map[int]bool{}}
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) != 3 || slices.Contains(ended, fields[2]) {
			continue
		}
		if index, err := strconv.Atoi(fields[1]); err == nil {
			q.shards[index] = true
		} else if fields[0] != os.Getenv("SLURM_JOB_ID") {
			q.stewards++
		}
	}
	return q, err
}

// submit queues a line of shell, and returns the job's number.
func submit(ctx context.Context, line string, options ...string) (string, error) {
	out, err := call(ctx, "#!/bin/sh\nexec "+line+"\n", "sbatch", append(options, "--parsable")...)
	job, _, _ := strings.Cut(strings.TrimSpace(out), ";")
	return job, err
}

// quote makes words into a line of shell that keeps each as it is.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// ranges spells rising numbers as --array takes them: 0-3,7.
func ranges(numbers []int) string {
	var parts []string
	for i := 0; i < len(numbers); i++ {
		first := numbers[i]
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		part := strconv.Itoa(first)
		if numbers[i] > first {
			part += "-" + strconv.Itoa(numbers[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}
