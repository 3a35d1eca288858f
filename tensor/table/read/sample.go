package read

import (
	_ "embed"
	"fmt"
	"strings"
)

// samplePrefix starts the path of a table that is built in.
const samplePrefix = "sample:"

//go:embed samples/wdbc.csv
var wdbc string

// sample returns the CSV text of a built-in table, and the credit that goes with it.
func sample(name string) (text, credit string, err error) {
	switch name {
	case "wdbc":
		return wdbc, "Breast Cancer Wisconsin (Diagnostic), by W. Wolberg, N. Street and O. Mangasarian (UCI, CC BY 4.0)", nil
	case "balance-scale":
		return balanceScale(), "Balance Scale, by R. Siegler and T. Hume (UCI, CC BY 4.0), made from its rule", nil
	}
	return "", "", fmt.Errorf("there is no such sample; choose %[1]swdbc or %[1]sbalance-scale", samplePrefix)
}

// balanceScale lists every way to hang weights of 1 to 5 at distances of 1 to 5, and the side that sinks.
func balanceScale() string {
	var text strings.Builder
	text.WriteString("left_weight,left_distance,right_weight,right_distance,class\n")
	for i := range 625 {
		lw, ld, rw, rd := i/125+1, i/25%5+1, i/5%5+1, i%5+1
		class := "B"
		if lw*ld > rw*rd {
			class = "L"
		} else if lw*ld < rw*rd {
			class = "R"
		}
		fmt.Fprintf(&text, "%d,%d,%d,%d,%s\n", lw, ld, rw, rd, class)
	}
	return text.String()
}
