//go:build !cuda

// Command gorgonia times the logic dendritic neuron built from Gorgonia's own ops, on random rows.
// It prints one JSON line with the seconds of one fitness evaluation, or of one gradient step.
//
//	go run ./bench/gorgonia -rows 569 -features 16 -dendrites 32 [-step] [-op]
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/dendra/dendra/bench/gradient/job"
)

func main() {
	log.SetFlags(0)
	step := flag.Bool("step", false, "time a step of gradient descent, not a fitness evaluation")
	fused := flag.Bool("op", false, "use dendra's op in the graph, not Gorgonia's own")
	j, err := job.FromFlags()
	if err != nil {
		log.Fatal(err)
	}
	if err := run(j, *step, *fused); err != nil {
		log.Fatal(err)
	}
}

func run(j job.Job, step, fused bool) error {
	build, peer := composed, "gorgonia"
	if fused {
		build, peer = withOp, "gorgonia with dendra's op"
	}
	m, err := newModel(j, build, step)
	if err != nil {
		return fmt.Errorf("building the graph: %w", err)
	}
	defer func() { _ = m.machine.Close() }()
	result, err := j.Time(peer, m.run)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
