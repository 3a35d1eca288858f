package sweep_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/sweep"
)

func Example() {
	dir, err := os.MkdirTemp("", "study")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()
	study, err := sweep.Open(dir, sweep.Spec{
		Data: []sweep.Source{{Path: "sample:wdbc"}},
		Set:  train.Values{"optimizer": "cso", "features": "4", "swarm": "20", "evals": "400"},
		Vary: map[string]string{"dendrites": "2,4,8", "phi": "0..0.2:step=0.1"},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := study.Run(ctx, sweep.Options{}); err != nil {
		log.Fatal(err)
	}
	best, err := study.Refit(ctx, sweep.Winner, 0, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(study.Trials, "trials chose a model of", best.Model.Classes())
	// Output: 9 trials chose a model of [B M]
}
