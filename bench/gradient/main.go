// Command gradient times one dense step of dendra's backpropagation on random rows, with all the cores
// that the process may use. It prints one JSON line. steps.py runs it beside the peers.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"

	"github.com/dendra/dendra/bench/gradient/job"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/team"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	name := flag.String("kernels", "auto", "instruction set")
	j, err := job.FromFlags()
	if err != nil {
		return err
	}
	set, err := kernels.Parse(*name)
	if err != nil {
		return err
	}
	workers := team.New(team.Budget(0))
	defer workers.Close()
	step, err := j.Engine(set, workers)
	if err != nil {
		return err
	}
	result, err := j.Time("dendra", step)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
