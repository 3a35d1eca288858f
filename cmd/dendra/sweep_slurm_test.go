//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/dendra/dendra/tensor/testkit"
)

// clusterConfig is one node that listens on loopback alone. Its arguments are the folder and two ports.
const clusterConfig = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
SlurmdPort=%[3]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge.socket
SlurmUser=root
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
SlurmctldLogFile=%[1]s/slurmctld.log
SlurmdLogFile=%[1]s/slurmd.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
MessageTimeout=100
BatchStartTimeout=100
ReturnToService=2
NodeName=node NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=3
PartitionName=all Nodes=node Default=YES State=UP
`

// loopbackName is preloaded into the daemons, which bind to the address of the host's name.
const loopbackName = `#include <string.h>
int gethostname(char *name, size_t size) { strncpy(name, "localhost", size); return 0; }
`

func freePort(t *testing.T) int {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}

func slurmOutput(program string, args ...string) string {
	out, _ := exec.Command(program, args...).Output()
	return strings.TrimSpace(string(out))
}

// startCluster runs munged, slurmctld and slurmd from a temporary folder until the test ends.
func startCluster(t *testing.T) {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	for _, tool := range []string{"cc", "munged", "slurmctld", "slurmd", "sbatch", "squeue", "scancel", "scontrol", "sinfo"} {
		testkit.Tool(t, tool)
	}
	if os.Geteuid() != 0 {
		testkit.Missing(t, "a Slurm node, which needs root,")
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"slurm.conf": fmt.Sprintf(clusterConfig, dir, freePort(t), freePort(t)),
		"munge.key":  rand.Text() + rand.Text(),
		"host.c":     loopbackName,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	startProcess(t, "cc", "-shared", "-fPIC", "-o", dir+"/host.so", dir+"/host.c").finish(t, 0)
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
	var daemons []*process
	t.Cleanup(func() {
		slurmOutput("scancel", "--me")
		waitFor(t, "the queue to empty", func() bool { return slurmOutput("squeue", "--noheader") == "" })
		for i := len(daemons) - 1; i >= 0; i-- {
			if daemons[i].stop(syscall.SIGKILL); t.Failed() {
				t.Logf("%v:\n%s", daemons[i], &daemons[i].stderr)
			}
		}
	})
	start := func(command ...string) {
		daemons = append(daemons, launch(t, "env", append([]string{"LD_PRELOAD=" + dir + "/host.so"}, command...)...))
	}
	start("munged", "--foreground", "--force", "--socket="+dir+"/munge.socket", "--key-file="+dir+"/munge.key", "--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	waitFor(t, "munged", func() bool { _, err := os.Stat(dir + "/munge.socket"); return err == nil || daemons[0].hasEnded() })
	start("slurmctld", "-D")
	start("slurmd", "-D", "-N", "node")
	waitFor(t, "the node", func() bool {
		for _, d := range daemons {
			if d.hasEnded() {
				t.Fatalf("%v ended: %s", d, &d.stderr)
			}
		}
		return slurmOutput("sinfo", "--noheader", "--format=%t") == "idle"
	})
}

func TestSweepOnSlurm(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	startCluster(t)

	t.Run("a cancelled task", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), `it's 100%a "$odd"`)
		// Held, the tasks cannot finish before one is cancelled.
		driver := startProcess(t, "dendra", quickSweep(dir, 40, "--halving", "evals=60,180", "--on", "slurm", "--shards", "3", "--sbatch=--hold")...)
		var tasks []string
		waitFor(t, "the array", func() bool {
			tasks = strings.Fields(slurmOutput("squeue", "--noheader", "--array", "--format=%i"))
			return len(tasks) == 3 || driver.hasEnded()
		})
		if driver.hasEnded() {
			t.Fatal(&driver.stderr)
		}
		slurmOutput("scancel", tasks[1])
		waitFor(t, "the driver", func() bool {
			for _, job := range strings.Fields(slurmOutput("squeue", "--noheader", "--states=PENDING", "--format=%F")) {
				slurmOutput("scontrol", "release", job)
			}
			return driver.hasEnded()
		})
		driver.finish(t, 0)
		for _, want := range []string{"shards 0-2 of 3, rung 0", "shards 1 of 3, rung 0", "shards 0-2 of 3, rung 1"} {
			if strings.Count(driver.stderr.String(), want) != 1 {
				t.Errorf("want one %q in\n%s", want, &driver.stderr)
			}
		}
		if files, err := os.ReadDir(filepath.Join(dir, "shards")); err != nil || len(files) > 0 {
			t.Errorf("the shards are not merged: %v %v", files, err)
		}
		requireUndisturbed(t, dir, 40, "--halving", "evals=60,180")
	})

	t.Run("a task that is killed at work", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "s")
		driver := startProcess(t, "dendra", quickSweep(dir, endless, "--on", "slurm", "--shards", "1")...)
		waitFor(t, "a trial", func() bool { return savedTrials(t, dir) > 0 || driver.hasEnded() })
		jobs := func() string { return slurmOutput("squeue", "--noheader", "--format=%F") }
		first := jobs()
		slurmOutput("scancel", "--full", "--signal=KILL", first)
		waitFor(t, "its successor", func() bool { now := jobs(); return now != "" && now != first || driver.hasEnded() })
		driver.stop(syscall.SIGINT)
		driver.finish(t, exitInterrupted)
		_, hint, _ := strings.Cut(driver.stderr.String(), "'scancel ")
		hint, _, _ = strings.Cut(hint, "'")
		slurmOutput("scancel", strings.Fields(hint)...)
		waitFor(t, "the queue to empty", func() bool { return jobs() == "" })
		finishOpenStudy(t, dir)
	})

	t.Run("detached", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "s")
		runDendra(t, quickSweep(dir, 30, "--halving", "evals=60,180", "--on", "slurm", "--shards", "2", "--detach")...)
		waitFor(t, "the queue to empty", func() bool { return slurmOutput("squeue", "--noheader") == "" })
		if files, err := os.ReadDir(filepath.Join(dir, "shards")); err != nil || len(files) > 0 {
			t.Errorf("the shards are not merged: %v %v", files, err)
		}
		requireUndisturbed(t, dir, 30, "--halving", "evals=60,180")
	})

	t.Run("tasks that always fail", func(t *testing.T) {
		p := startProcess(t, "dendra", quickSweep(filepath.Join(t.TempDir(), "s"), 5, "--on", "slurm", "--shards", "1", "--device", "abacus")...)
		if p.finish(t, exitFailure); !strings.Contains(p.stderr.String(), "ended 4 times") || !strings.Contains(p.stderr.String(), "abacus") {
			t.Fatal(&p.stderr)
		}
	})

	t.Run("a refused submission", func(t *testing.T) {
		p := startProcess(t, "dendra", quickSweep(filepath.Join(t.TempDir(), "s"), 5, "--on", "slurm", "--sbatch=--partition=none")...)
		if p.finish(t, exitFailure); !strings.Contains(p.stderr.String(), "nvalid partition") {
			t.Fatal(&p.stderr)
		}
	})
}
