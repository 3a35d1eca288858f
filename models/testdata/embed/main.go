// Command embed is the smallest program that predicts: it prints the class of a row of zeros.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/dendra/dendra/models"
)

func main() {
	m, err := models.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Classes()[m.Row(make([]float32, len(m.Inputs())))])
}
