package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train"
)

// Train the paper's neuron on a file, and score its stages.
func ExampleFit() {
	data, _, err := read.File("sample:wdbc", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	recipe, err := train.NewRecipe(train.Values{"preset": "paper", "features": "8"})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := train.Fit(context.Background(), data, recipe, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	stages, err := train.Evaluate(fit.Model, data, kernels.Auto)
	if err != nil {
		log.Fatal(err)
	}
	for _, stage := range stages {
		fmt.Println(stage.Name, "beats the majority:", stage.Scores().Accuracy > stage.Scores().Majority)
	}
	// Output:
	// neuron beats the majority: true
	// pruned beats the majority: true
	// circuit beats the majority: true
}

// Train with the defaults on rows in memory, and predict a new one.
func ExampleFit_inMemory() {
	var rows [][]float64
	var classes []string
	for degrees := 20.0; degrees < 120; degrees++ {
		class := "fine"
		if degrees >= 80 {
			class = "hot"
		}
		rows, classes = append(rows, []float64{degrees}), append(classes, class)
	}
	data, err := table.FromRows([]string{"degrees"}, rows, classes)
	if err != nil {
		log.Fatal(err)
	}
	recipe, _ := train.NewRecipe(nil)
	fit, err := train.Fit(context.Background(), data, recipe, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fit.Model.Classes()[fit.Model.Row([]float32{95.5})])
	// Output: hot
}
